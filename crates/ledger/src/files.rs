//! Private files and folders, written so that a crash leaves the old content or the new.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Makes a folder that only its owner can enter, unless it exists.
pub(crate) fn make_folder(folder: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(|error| Error::file(folder, error))
}

/// Makes the data folder, unless it exists. It may lie in a project, so git is told to pass over its keys.
pub(crate) fn make_data_folder(folder: &Path) -> Result<()> {
    if folder.is_dir() { Ok(()) } else { replace_file(&folder.join(".gitignore"), "*\n") }
}

/// Writes a file of mode 0600 in the folder, durably and under a temporary name.
pub(crate) fn stage(folder: &Path, content: &str) -> io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(content.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// Makes the names in a folder durable.
pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { fs::File::open(folder)?.sync_all() } else { Ok(()) }
}

/// The content of a small file, or `None` if there is no such file.
pub fn read_file(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).map_err(|error| Error::file(path, error)),
    }
}

/// Replaces a file by one of mode 0600, and makes its folder if need be. After a crash it has the old content
/// or the new; after this returns, the new.
pub fn replace_file(path: &Path, content: &str) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    make_folder(folder)?;
    let replaced = stage(folder, content).and_then(|file| Ok(file.persist(path)?));
    replaced.and_then(|_| sync_folder(folder)).map_err(|error| Error::file(path, error))
}

/// Makes an empty file of mode 0600, which must not exist yet.
pub(crate) fn create_file(path: &Path) -> Result<fs::File> {
    let mut options = fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path).map_err(|error| Error::file(path, error))
}

/// Renames a file or a folder, durably.
pub(crate) fn rename(from: &Path, to: &Path) -> Result<()> {
    let sync_parents = |()| [to, from].iter().filter_map(|path| path.parent()).try_for_each(sync_folder);
    fs::rename(from, to).and_then(sync_parents).map_err(|error| Error::file(from, error))
}

/// Removes a file, or a folder with all that it holds, if there is one.
pub(crate) fn remove(path: &Path) -> Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::file(path, error)),
        _ => Ok(()),
    }
}
