//! The Python package. Its tests are in Python, and run against this binary with the package's wheel installed.

use std::env;

use crate::harness::{Binary, Ran, in_checkout, python};

#[test]
#[ignore = "needs Python"]
fn the_python_package_passes_its_tests() {
    let user = Binary::new();
    let mut pytest = user.program(&python());
    pytest.env_clear().env("HOME", user.home()).env("PATH", env::var_os("PATH").unwrap());
    pytest.env("GOVLEDGER_TEST_BINARY", Binary::PATH);
    pytest.args(["-B", "-m", "pytest", "--quiet", &in_checkout("clients/python")]);
    Ran::of(&mut pytest).exits(0).says(" passed");
}
