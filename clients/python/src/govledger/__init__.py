"""Lets an agent's tools run only when a govledger server authorizes them.

The adapters are `govledger.langchain` and `govledger.openai_agents`. Each needs its extra.
"""

from ._clients import AsyncClient, Client
from ._errors import (
    AgentSuspended,
    AlreadyRan,
    ApprovalNotUsable,
    ApprovalRejected,
    ApprovalRequired,
    ConfigurationError,
    GovledgerError,
    InvalidCall,
    Refused,
    Unavailable,
)
from ._guard import Guard
from ._resources import Action, Approval, Call, Outcome

__all__ = [
    "Action",
    "AgentSuspended",
    "AlreadyRan",
    "Approval",
    "ApprovalNotUsable",
    "ApprovalRejected",
    "ApprovalRequired",
    "AsyncClient",
    "Call",
    "Client",
    "ConfigurationError",
    "GovledgerError",
    "Guard",
    "InvalidCall",
    "Outcome",
    "Refused",
    "Unavailable",
]
