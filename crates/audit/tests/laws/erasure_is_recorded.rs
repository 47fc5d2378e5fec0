use govledger_audit::Law::ErasureIsRecorded as LAW;

use crate::forge::*;

#[test]
fn text_is_missing_only_where_an_erasure_lists_it() {
    let log = Log::acme().by("sam", flag("scout", "flag"));
    let seq = log.size();
    log.without_text(seq).breaks(LAW, "no erasure lists it");
    log.by("morgan", erasure(&[2])).without_text(seq).breaks_at(seq, LAW, "no erasure lists it");

    let report = log.by("morgan", erasure(&[seq])).without_text(seq).is_lawful().export().audit();
    assert_eq!((report.texts.erased_count, report.erasures[0].sequence), (1, seq + 1));
}

#[test]
fn an_erasure_cannot_excuse_a_later_event() {
    let log = Log::acme();
    let (erasure_seq, flag_seq) = (log.size() + 1, log.size() + 2);
    let ahead =
        log.by("morgan", erasure(&[flag_seq])).by("sam", flag("scout", "flag")).without_text(flag_seq);
    ahead.breaks_at(erasure_seq, LAW, "had not happened");
}

#[test]
fn from_version_2_on_the_reason_of_an_erasure_stays() {
    let erasing_twice = |version| {
        let log = Log::acme_under(version).by("morgan", erasure(&[2]));
        log.by("morgan", erasure(&[3, log.size()]))
    };
    erasing_twice(1).is_lawful();
    erasing_twice(2).breaks(LAW, "the reason of an erasure");
}
