//! `COPY` between a table and a file on this side of the connection.

use std::io;
use std::path::Path;

use futures_util::TryStreamExt;
use sha2::{Digest, Sha256};
use sqlx::PgConnection;
use tokio::fs::File;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, BufWriter};

use super::classify;
use crate::{Error, Result};

const BUFFER_BYTES: usize = 1 << 20;

/// Leaves in the file the very rows that a query of the table gives, so that a check of those holds for the file.
pub(super) async fn to_file(
    connection: &mut PgConnection,
    table: &str,
    columns: &str,
    path: &Path,
) -> Result<()> {
    let failed = |error: io::Error| Error::Failed(format!("cannot write `{}`: {error}", path.display()));
    let file = File::options().write(true).open(path).await.map_err(failed)?;
    let mut file = BufWriter::with_capacity(BUFFER_BYTES, file);
    // A plain `COPY` would leave out the rows of tables that inherit from this one.
    let sql = format!("COPY (SELECT {columns} FROM {table}) TO STDOUT (FORMAT binary)");
    let mut sent = Sha256::new();
    let mut rows = connection.copy_out_raw(&sql).await.map_err(classify)?;
    while let Some(bytes) = rows.try_next().await.map_err(classify)? {
        sent.update(&bytes);
        file.write_all(&bytes).await.map_err(failed)?;
    }
    file.flush().await.map_err(failed)?;
    file.get_ref().sync_all().await.map_err(failed)?;
    if hash_of(path).await.map_err(failed)?.finalize() != sent.finalize() {
        return Err(failed(io::Error::other("it reads back differently; check that disk")));
    }
    Ok(())
}

async fn hash_of(path: &Path) -> io::Result<Sha256> {
    let (mut file, mut hash) =
        (BufReader::with_capacity(BUFFER_BYTES, File::open(path).await?), Sha256::new());
    loop {
        let bytes = file.fill_buf().await?;
        let length = bytes.len();
        if length == 0 {
            return Ok(hash);
        }
        hash.update(bytes);
        file.consume(length);
    }
}

pub(super) async fn from_file(connection: &mut PgConnection, table: &str, path: &Path) -> Result<()> {
    let failed = |error: io::Error| Error::Failed(format!("cannot read `{}`: {error}", path.display()));
    let file = File::open(path).await.map_err(failed)?;
    let sql = format!("COPY {table} FROM STDIN (FORMAT binary)");
    let mut rows = connection.copy_in_raw(&sql).await.map_err(classify)?;
    rows.read_from(file).await.map_err(classify)?;
    rows.finish().await.map(drop).map_err(classify)
}
