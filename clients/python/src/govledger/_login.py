"""Finds the server and the token, by the rules of the command line."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from ._errors import ConfigurationError

DEFAULT_URL = "http://127.0.0.1:3847"


@dataclass(frozen=True)
class Login:
    url: str
    token: str = field(repr=False)


def find_login(url: str | None, token: str | None, profile: str | None, *, for_agent: bool) -> Login:
    """An argument comes before a variable, and a profile before a token.

    An agent inherits a person's variables and home folder, and must not act as that person by accident. So it
    never falls back on the default profile, and a token beside an inherited profile is an error.
    """
    if token is None and profile is None:
        token, profile = _variable("GOVLEDGER_TOKEN"), _variable("GOVLEDGER_PROFILE")
        if for_agent and token and profile:
            raise ConfigurationError(
                "both GOVLEDGER_TOKEN and GOVLEDGER_PROFILE are set: unset the one that is not meant"
            )
        if for_agent and not (token or profile):
            raise ConfigurationError("the agent has no token: set GOVLEDGER_TOKEN, or name its profile")
    url = url or _variable("GOVLEDGER_URL")
    if token is not None and profile is None:
        if url is None:
            saved = _load("default")
            url = saved.url if saved else DEFAULT_URL
        return _checked(url, token)

    saved = _load("default" if profile is None else profile)
    if saved is None and profile is None:
        raise ConfigurationError("you are not logged in: run `govledger login`, or set GOVLEDGER_TOKEN")
    if saved is None:
        raise ConfigurationError(f"there is no profile `{profile}` in {_folder()}: `--save-as` saves one")
    if url and (asked := _server(url)) != saved.url:
        raise ConfigurationError(f"the saved token is for {saved.url}: log in to {asked} first")
    return saved


def _variable(name: str) -> str | None:
    return os.environ.get(name) or None


def _folder() -> Path:
    if folder := _variable("GOVLEDGER_CONFIG_DIR"):
        return Path(folder)
    return Path(_variable("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")) / "govledger"


def _load(name: str) -> Login | None:
    if not re.fullmatch(r"[\w-]+", name):
        raise ConfigurationError("a profile's name has only letters, digits, `-` and `_`")
    path = _folder() / f"{name}.json"
    try:
        saved = json.loads(path.read_bytes())
        return _checked(saved["url"], saved["token"])
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ConfigurationError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        # The cause would carry the file's text, and so the token.
        raise ConfigurationError(f"{path} is no profile: remove it, and log in again") from None


def _checked(url: str, token: str) -> Login:
    # An HTTP library quotes a header that it cannot send, which would put the token in a traceback.
    if not re.fullmatch(r"[!-~]+", token.strip()):
        raise ConfigurationError("the token is empty, or holds a space or a character beyond ASCII")
    return Login(_server(url), token.strip())


def _server(url: str) -> str:
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        parsed = httpx.URL()
    has_more = parsed.userinfo or parsed.query or parsed.fragment
    if parsed.scheme not in ("http", "https") or not parsed.host or has_more:
        raise ConfigurationError(f"the server's URL must be like {DEFAULT_URL}, with no password or query")
    return str(parsed).rstrip("/")
