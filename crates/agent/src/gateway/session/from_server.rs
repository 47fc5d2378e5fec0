//! What the server says of its own accord, and its way to the client.

use std::time::Duration;

use super::{Front, Session};
use crate::gateway::{
    backlog::{Outlet, Queued, Share},
    protocol::message::{Answer, CANCELLED, Id, REFUSED, TOOLS_CHANGED},
    server::link::Unasked,
};

/// How long an HTTP client that does not read can hold up the others of its session.
const STALL_TIMEOUT: Duration = Duration::from_secs(30);

impl Session {
    /// `outlet` is that of the request which the message belongs to, if that is known.
    pub(super) async fn server_said(&self, message: Unasked, mut outlet: Option<Outlet>, share: Share) {
        let (line, is_about_a_call) = match message {
            Unasked::Request(request)
                if self.front == Front::HttpStateless || !self.expect_answer(&request) =>
            {
                let answer = Answer::error(REFUSED, "govledger cannot pass this request to the client");
                return self.link.send(answer.to_line(&request.id));
            }
            Unasked::Request(request) => (request.to_line(), true),
            Unasked::Notification(notification) => {
                let params = &notification.params;
                match notification.method.as_str() {
                    TOOLS_CHANGED => self.tools.mark_stale(),
                    CANCELLED => Id::of(params, "requestId").iter().for_each(|id| self.expect_no_answer(id)),
                    "notifications/tasks" | "notifications/tasks/status" => {
                        self.task_is(&params.text("taskId").unwrap_or_default(), params);
                    }
                    _ => {}
                }
                (notification.to_line(), notification.method == "notifications/message")
            }
        };
        // A process does not say which request a question or a log line is about. Over HTTP, a client need not
        // listen to anything but the responses to its requests.
        if outlet.is_none() && is_about_a_call && self.front != Front::Stdio {
            let mut busy = self.link.busy_outlets();
            outlet = busy.pop().filter(|_| self.front == Front::HttpSession || busy.is_empty());
        }
        self.deliver(Queued { line, share }, outlet).await;
    }

    pub(super) async fn deliver(&self, queued: Queued, outlet: Option<Outlet>) {
        match (self.front, outlet.filter(|outlet| !outlet.is_closed())) {
            (Front::Stdio, _) => _ = self.closing.run_until_cancelled(self.general.send(queued)).await,
            (Front::HttpSession | Front::HttpStateless, Some(outlet)) => {
                self.closing.run_until_cancelled(outlet.send_timeout(queued, STALL_TIMEOUT)).await;
            }
            // Nobody may be listening, so a few are kept and the rest dropped. They must not hold up the answers.
            (Front::HttpSession, None) => {
                let bytes = u32::try_from(queued.line.len()).unwrap_or(u32::MAX);
                if let Ok(share) = self.unheard_room.clone().try_acquire_many_owned(bytes) {
                    let _ = self.general.try_send(Queued { line: queued.line, share: Some(share) });
                }
            }
            (Front::HttpStateless, None) => {}
        }
    }
}
