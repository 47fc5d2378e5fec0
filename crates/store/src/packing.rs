//! How an event and its text record are made small in their row. Unpacking gives back the very bytes that were hashed.
//!
//! | Column | Packed | Left out, since the row's key says it |
//! |---|---|---|
//! | `body` | a Zstandard frame, made with the dictionary `events.zdict` | the format and the company |
//! | `text` | the byte 1, the 16 bytes of the salt, and the rest as it is | the sequence |
//!
//! The dictionary is part of the schema, and never changes. It was trained on events of many actions, with their
//! ids, digests and times made random. Text is not compressed, so that a search of the files shows what was erased.
//!
//! Bytes of another shape are stored as they are. Bytes that do not unpack are read as they are, and fail their hash.

use std::cell::RefCell;
use std::sync::LazyLock;

use govledger_model::limits::EVENT_BYTES;
use uuid::Uuid;
use zstd::zstd_safe::{self, CCtx, CDict, DCtx, DDict};

const DICTIONARY: &[u8] = include_bytes!("events.zdict");
const LEVEL: i32 = 1;
const PACKED_TEXT: u8 = 1;
const SALT_BYTES: usize = 16;

static ENCODING: LazyLock<CDict<'static>> = LazyLock::new(|| CDict::create(DICTIONARY, LEVEL));
static DECODING: LazyLock<DDict<'static>> = LazyLock::new(|| DDict::create(DICTIONARY));

thread_local! {
    static ENCODER: RefCell<CCtx<'static>> = RefCell::new(CCtx::create());
    static DECODER: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

/// Packs and unpacks the events of one company.
#[derive(Clone)]
pub(crate) struct Packer {
    /// How each of its events begins.
    start: String,
}

impl Packer {
    pub(crate) fn new(company: Uuid) -> Self {
        Self { start: format!(r#"{{"v":1,"company":"{company}","#) }
    }

    pub(crate) fn pack(&self, body: &[u8]) -> Vec<u8> {
        let compress = |rest: &[u8]| {
            let mut frame = Vec::with_capacity(zstd_safe::compress_bound(rest.len()));
            ENCODER.with_borrow_mut(|it| it.compress_using_cdict(&mut frame, rest, &ENCODING)).ok()?;
            Some(frame)
        };
        let rest = body.strip_prefix(self.start.as_bytes()).filter(|rest| rest.len() <= EVENT_BYTES);
        rest.and_then(compress).unwrap_or_else(|| body.to_vec())
    }

    pub(crate) fn unpack(&self, stored: Vec<u8>) -> Vec<u8> {
        let decompress = |size_bytes: usize| {
            let mut body = vec![0; self.start.len() + size_bytes];
            let (start, rest) = body.split_at_mut(self.start.len());
            start.copy_from_slice(self.start.as_bytes());
            DECODER.with_borrow_mut(|it| it.decompress_using_ddict(rest, &stored, &DECODING)).ok()?;
            Some(body)
        };
        content_bytes(&stored).and_then(decompress).unwrap_or(stored)
    }
}

/// How much a packed body holds, unless that is more than any event has.
pub(crate) fn content_bytes(stored: &[u8]) -> Option<usize> {
    let size_bytes = zstd_safe::get_frame_content_size(stored).ok()??;
    usize::try_from(size_bytes).ok().filter(|size_bytes| *size_bytes <= EVENT_BYTES)
}

fn text_start(seq: u64) -> String {
    format!(r#"{{"seq":{seq},"salt":""#)
}

pub(crate) fn pack_text(seq: u64, text: &[u8]) -> Vec<u8> {
    let pack = || {
        let (digits, rest) =
            text.strip_prefix(text_start(seq).as_bytes())?.split_at_checked(2 * SALT_BYTES)?;
        let mut salt = [0; SALT_BYTES];
        hex::decode_to_slice(digits, &mut salt)
            .ok()
            .filter(|()| !digits.iter().any(u8::is_ascii_uppercase))?;
        Some([&[PACKED_TEXT][..], &salt, rest].concat())
    };
    pack().unwrap_or_else(|| text.to_vec())
}

pub(crate) fn unpack_text(seq: u64, stored: Vec<u8>) -> Vec<u8> {
    let unpack = || {
        let (salt, rest) = stored.strip_prefix(&[PACKED_TEXT])?.split_at_checked(SALT_BYTES)?;
        let mut digits = [0; 2 * SALT_BYTES];
        hex::encode_to_slice(salt, &mut digits).ok()?;
        Some([text_start(seq).as_bytes(), &digits, rest].concat())
    };
    unpack().unwrap_or(stored)
}

#[cfg(test)]
mod tests {
    use sha2::{Digest, Sha256};

    use super::*;

    #[test]
    fn the_dictionary_never_changes() {
        assert_eq!(
            hex::encode(Sha256::digest(DICTIONARY)),
            "7a082d30acbe68be9cd70956a52f58dc912f5f03e7f1c683e2fb0d2086fcb1fe"
        );
    }

    #[test]
    fn a_body_of_any_shape_comes_back_and_only_the_companys_own_is_packed() {
        let packer = Packer::new(Uuid::from_u128(7));
        let own = format!(r#"{}"end":true,"seq":1}}"#, packer.start);
        let (foreign, long) = (own.replace('7', "8"), own.clone() + &"x".repeat(EVENT_BYTES));
        for (body, is_packed) in [(&own[..], true), (&foreign, false), (&long, false), ("", false)] {
            let stored = packer.pack(body.as_bytes());
            assert_eq!(stored != body.as_bytes(), is_packed);
            assert_eq!(packer.unpack(stored), body.as_bytes());
        }
        let mut cut = packer.pack(own.as_bytes());
        cut.pop();
        assert_eq!(packer.unpack(cut.clone()), cut);
    }

    #[test]
    fn a_text_of_any_shape_comes_back() {
        let own = format!(r#"{{"seq":4,"salt":"{}","name":"Kim"}}"#, "0f".repeat(16));
        assert_eq!(pack_text(4, own.as_bytes()).len(), 1 + 16 + r#"","name":"Kim"}"#.len());
        for text in [own.clone(), own.replace("0f", "0F"), own.replace('4', "5"), own[..20].to_owned()] {
            assert_eq!(unpack_text(4, pack_text(4, text.as_bytes())), text.as_bytes());
        }
    }
}
