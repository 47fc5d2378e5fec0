//! Splits a program's arguments into options and operands, as `getopt_long` does.

use super::words::Word;

#[derive(Default)]
pub(super) struct Arguments {
    /// Each option with its dashes, and its value. `-rn` gives two.
    pub(super) options: Vec<(String, Option<Word>)>,
    pub(super) operands: Vec<Word>,
}

/// Whether a list of words with spaces between has this one.
pub(super) fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

impl Arguments {
    /// Options may stand anywhere. `takes_value` says which of them are followed by their value.
    pub(super) fn of(words: &[Word], takes_value: impl Fn(&str) -> bool) -> Self {
        Self::split(words, takes_value, false)
    }

    /// Options end at the first operand, as for a program that runs another.
    pub(super) fn up_to_operand(words: &[Word], takes_value: impl Fn(&str) -> bool) -> Self {
        Self::split(words, takes_value, true)
    }

    fn split(words: &[Word], takes_value: impl Fn(&str) -> bool, ends_at_operand: bool) -> Self {
        let (mut arguments, mut words) = (Self::default(), words.iter());
        while let Some(word) = words.next() {
            let text = word.text.as_str();
            if text == "--" {
                break;
            } else if text.starts_with("--") {
                arguments.options.push(match text.split_once('=') {
                    Some((name, _)) => (name.to_owned(), Some(word.after(name.len() + 1))),
                    None => (text.to_owned(), takes_value(text).then(|| words.next().cloned()).flatten()),
                });
            } else if text.starts_with('-') && text != "-" {
                for (index, letter) in text.char_indices().skip(1) {
                    let (name, end) = (format!("-{letter}"), index + letter.len_utf8());
                    let value = match takes_value(&name) {
                        true if end < text.len() => Some(word.after(end)),
                        true => words.next().cloned(),
                        // No option is called `-/`, so this is the value of one that is not known here.
                        false if !letter.is_alphanumeric() => {
                            arguments.unknown_value(word, index);
                            break;
                        }
                        false => None,
                    };
                    let is_last = value.is_some();
                    arguments.options.push((name, value));
                    if is_last {
                        break;
                    }
                }
            } else {
                arguments.operands.push(word.clone());
                if ends_at_operand {
                    break;
                }
            }
        }
        arguments.operands.extend(words.cloned());
        arguments
    }

    /// In `-Isrc/lib` the value begins after the first letter, and in `-ro/etc/x` at `index`.
    fn unknown_value(&mut self, word: &Word, index: usize) {
        let second = word.text.char_indices().nth(2).map_or(index, |(second, _)| second.min(index));
        let rest = word.after(index);
        let top: String = rest.text.split_inclusive('/').take(2).collect();
        let is_real = !top.starts_with('/') || std::path::Path::new(&top).exists();
        let values = [Some(word.after(second)), Some(rest).filter(|_| is_real && second < index)];
        self.options.extend(values.into_iter().flatten().map(|value| ("-".to_owned(), Some(value))));
    }

    pub(super) fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, _)| is_among(name, names))
    }

    pub(super) fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Word> {
        self.options.iter().filter(|(name, _)| is_among(name, names)).filter_map(|(_, value)| value.as_ref())
    }
}

/// GNU programs take the beginning of a long option for the whole.
fn is_among(option: &str, names: &str) -> bool {
    names.split(' ').any(|name| name == option || (option.len() > 3 && name.starts_with(option)))
}
