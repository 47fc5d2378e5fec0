//! The allowed calls that have not been settled yet. One run of the hook notes them for a later one.
//!
//! A note is an empty file, `DAY/CALL.INPUT.ACTION`: digests of the call's id and of its input, and the action's id.
//! A call that the user refuses is never taken up, so the folders of past days are removed.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use govledger_model::{ActionId, limits};
use serde_json::{Value, json};

use super::input::Input;

pub(super) struct Unsettled {
    folder: PathBuf,
    today: u64,
}

pub(super) struct Noted {
    pub(super) action: ActionId,
    pub(super) has_same_input: bool,
}

impl Unsettled {
    pub(super) fn in_folder(folder: &Path) -> Self {
        let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        Self { folder: folder.join("unsettled"), today: seconds / limits::SETTLEMENT_SECONDS }
    }

    pub(super) fn add(&self, input: &Input, action: ActionId) -> io::Result<()> {
        let (call, arguments) = digests(input);
        fs::File::create(self.prepare()?.join(format!("{call}.{arguments}.{action}"))).map(drop)
    }

    /// Makes today's folder.
    pub(super) fn prepare(&self) -> io::Result<PathBuf> {
        let [today, yesterday] = self.days();
        if !today.exists() {
            fs::create_dir_all(&today)?;
            let days = fs::read_dir(&self.folder)?.flatten().map(|day| day.path());
            // Another run may be removing them too.
            days.filter(|day| *day < yesterday).for_each(|day| _ = fs::remove_dir_all(day));
        }
        Ok(today)
    }

    /// Takes the note of this call. Without an id of the runtime's, that is the newest of its tool, and one with the
    /// same input comes first. Of several runs that want a note, the one that removes it has it.
    pub(super) fn take(&self, input: &Input) -> Option<Noted> {
        let (call, arguments) = digests(input);
        let files = self.days().into_iter().flat_map(fs::read_dir).flatten().flatten();
        let mut notes = Vec::from_iter(files.filter_map(|file| {
            let name = file.file_name().into_string().ok()?;
            let (noted, action) = name.strip_prefix(&call)?.strip_prefix('.')?.split_once('.')?;
            Some((noted == arguments, action.parse::<ActionId>().ok()?, file.path()))
        }));
        notes.sort();
        let (has_same_input, action, _) =
            notes.into_iter().rfind(|(.., file)| fs::remove_file(file).is_ok())?;
        Some(Noted { action, has_same_input })
    }

    fn days(&self) -> [PathBuf; 2] {
        [self.today, self.today.saturating_sub(1)].map(|day| self.folder.join(day.to_string()))
    }
}

fn digests(input: &Input) -> (String, String) {
    let digest = |value: Value| blake3::hash(value.to_string().as_bytes()).to_hex()[..32].to_owned();
    let call = json!([input.session().ok(), input.tool_name, input.tool_use_id]);
    (digest(call), digest(input.tool_input.clone().into()))
}
