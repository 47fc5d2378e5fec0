//! `COPY` between a table and a file on this side of the connection.

use std::io;
use std::path::Path;

use futures_util::TryStreamExt;
use sqlx::PgConnection;
use tokio::fs::File;
use tokio::io::{AsyncWriteExt, BufWriter};

use super::classify;
use crate::{Error, Result};

const BUFFER_BYTES: usize = 1 << 20;

pub(super) async fn to_file(connection: &mut PgConnection, table: &str, path: &Path) -> Result<()> {
    let failed = |error: io::Error| Error::Failed(format!("cannot write `{}`: {error}", path.display()));
    let file = File::options().write(true).open(path).await.map_err(failed)?;
    let mut file = BufWriter::with_capacity(BUFFER_BYTES, file);
    let sql = format!("COPY {table} TO STDOUT (FORMAT binary)");
    let mut rows = connection.copy_out_raw(&sql).await.map_err(classify)?;
    while let Some(bytes) = rows.try_next().await.map_err(classify)? {
        file.write_all(&bytes).await.map_err(failed)?;
    }
    file.flush().await.map_err(failed)
}

pub(super) async fn from_file(connection: &mut PgConnection, table: &str, path: &Path) -> Result<()> {
    let failed = |error: io::Error| Error::Failed(format!("cannot read `{}`: {error}", path.display()));
    let file = File::open(path).await.map_err(failed)?;
    let sql = format!("COPY {table} FROM STDIN (FORMAT binary)");
    let mut rows = connection.copy_in_raw(&sql).await.map_err(classify)?;
    rows.read_from(file).await.map_err(classify)?;
    rows.finish().await.map(drop).map_err(classify)
}
