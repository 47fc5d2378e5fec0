//! A fixed address before a ledger that gets a new port at each start.

use std::{
    io,
    net::{Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

pub(super) struct Relay {
    pub(super) url: String,
    target: Arc<Mutex<Option<String>>>,
}

impl Relay {
    pub(super) fn to(url: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), target: Arc::default() };
        relay.leads_to(Some(url));
        let target = relay.target.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let address = target.lock().unwrap().clone();
                if let Some(Ok(server)) = address.map(TcpStream::connect) {
                    copy(client.try_clone().unwrap(), server.try_clone().unwrap());
                    copy(server, client);
                }
            }
        });
        relay
    }

    /// With None, it hangs up on each new connection.
    pub(super) fn leads_to(&self, url: Option<&str>) {
        *self.target.lock().unwrap() = url.map(|url| url.trim_start_matches("http://").to_owned());
    }
}

fn copy(mut from: TcpStream, mut to: TcpStream) {
    thread::spawn(move || (io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
}
