//! The console behind a proxy that ends TLS.

use std::sync::Arc;

use rustls::{
    ServerConfig,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use super::{browser::Browser, refund, with_scout};
use crate::harness::{Binary, Ran, World, block_on};

/// Its address. The name leads to loopback, and is not the one that the server knows itself by.
fn proxy(world: &World) -> String {
    let folder = world.database.scratch();
    let make =
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=proxy -keyout key -out chain";
    Ran::of(Binary::new().program("openssl").args(make.split(' ')).current_dir(folder)).exits(0);
    let chain = CertificateDer::from_pem_file(folder.join("chain")).unwrap();
    let provider = CryptoProvider::get_default().expect("the world's client has chosen one");
    let config = ServerConfig::builder_with_provider(Arc::clone(provider))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![chain], PrivateKeyDer::from_pem_file(folder.join("key")).unwrap());
    let (acceptor, server) = (TlsAcceptor::from(Arc::new(config.unwrap())), world.url.replace("http://", ""));
    block_on(async {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("https://ledger.localhost:{}", listener.local_addr().unwrap().port());
        tokio::spawn(async move {
            while let Ok((outer, _)) = listener.accept().await {
                let (outer, inner) = (acceptor.accept(outer), TcpStream::connect(server.clone()));
                tokio::spawn(async {
                    tokio::io::copy_bidirectional(&mut outer.await?, &mut inner.await?).await
                });
            }
        });
        url
    })
}

#[test]
#[ignore = "needs Chromium"]
fn behind_tls_a_request_appears_and_is_approved_with_a_code_and_the_cookies_are_secure() {
    let world = World::new();
    with_scout(&world);
    let (url, browser) = (proxy(&world), Browser::new(&world));
    browser.visit(&format!("{url}/console")).sign_in_afresh("morgan").shows("Nothing needs you");
    world.paused("scout", refund(100), "refund");
    browser.comes_to_show("Scout asks to use refund").press("Scout asks").press("Approve");
    browser.enter_code("morgan").enter().shows("Approved by Morgan");
    assert_eq!(browser.run("return location.origin"), url);
    let cookies = browser.driver.devtools("Network.getCookies", json!({}));
    let guards =
        cookies["cookies"].as_array().unwrap().iter().map(|it| json!([it["secure"], it["httpOnly"]]));
    assert_eq!(Vec::from_iter(guards), [json!([true, true]), json!([true, true])]);
}
