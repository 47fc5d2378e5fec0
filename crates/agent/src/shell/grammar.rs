//! Walks the syntax tree of a script. Every match is exhaustive, so that new syntax cannot be passed over.

use std::mem;

use brush_parser::ast::{
    AndOr, AndOrList, Assignment, BinaryPredicate, Command, CommandPrefixOrSuffixItem as Item,
    CompoundCommand, CompoundList, ExtendedTestExpr, ForClauseCommand, IoFileRedirectKind,
    IoFileRedirectTarget, IoRedirect, Pipeline, RedirectList, SeparatorOperator, SimpleCommand,
    UnaryPredicate,
};

use super::{Reader, files::Access, output::Output, parsing, words::Word};

const DEPTH: usize = 32;
const STEPS: usize = 5_000;

impl Reader {
    /// Reads a script, and gives what it prints.
    pub(super) fn script(&mut self, code: &str) -> Output {
        let Some(program) = parsing::parse(code) else {
            self.reading.add_unreadable(code);
            return Output::Unknown;
        };
        self.nested(code, |reader| {
            Output::of_all(program.complete_commands.iter().map(|list| reader.list(list)).collect())
        })
    }

    /// Reads what lies inside another command, unless that is too deep.
    pub(super) fn nested(&mut self, code: &str, read: impl FnOnce(&mut Self) -> Output) -> Output {
        if self.depth >= DEPTH {
            self.reading.add_unreadable(code);
            return Output::Unknown;
        }
        self.depth += 1;
        let output = read(self);
        self.depth -= 1;
        output
    }

    fn list(&mut self, list: &CompoundList) -> Output {
        let outputs = list.0.iter().map(|item| match item.1 {
            SeparatorOperator::Async => self.apart(|reader| reader.chain(&item.0)),
            SeparatorOperator::Sequence => self.chain(&item.0),
        });
        Output::of_all(outputs.collect())
    }

    /// Pipelines joined by `&&` and `||`. The chain may end after any of them.
    fn chain(&mut self, chain: &AndOrList) -> Output {
        let (mut outputs, mut ends) = (vec![self.pipeline(&chain.first)], Vec::new());
        for next in &chain.additional {
            ends.extend(self.if_failed.take());
            ends.push(self.scope.clone());
            outputs.push(match next {
                AndOr::And(pipeline) => self.pipeline(pipeline),
                AndOr::Or(pipeline) => {
                    ends.iter().for_each(|scope| self.merge(scope));
                    // `a || cd b && c` runs `c` in either folder.
                    self.perhaps(|reader| reader.pipeline(pipeline))
                }
            });
        }
        ends.extend(self.if_failed.take());
        ends.iter().for_each(|scope| self.merge(scope));
        Output::of_all(outputs)
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Output {
        if let ([command], false) = (pipeline.seq.as_slice(), pipeline.bang) {
            return self.command(command);
        }
        let outer = self.input.clone();
        for command in &pipeline.seq {
            // Bash runs each part in a subshell, and zsh runs the last in the shell itself.
            self.input = self.perhaps(|reader| reader.command(command));
        }
        mem::replace(&mut self.input, outer)
    }

    fn command(&mut self, command: &Command) -> Output {
        self.steps += 1;
        if self.steps > STEPS {
            self.reading.add_unreadable("more commands than can be judged");
            return Output::Unknown;
        }
        let outer = self.input.clone();
        let mut output = Output::Unknown;
        match command {
            Command::Simple(simple) => output = self.simple(simple),
            Command::Compound(compound, redirects) => {
                self.redirects(redirects.as_ref());
                self.compound(compound);
            }
            Command::Function(function) => {
                // It may be called anywhere, and may take the name of a permitted program.
                self.reading.add_unreadable(&format!("{}()", function.fname.value));
                self.redirects(function.body.1.as_ref());
                self.perhaps(|reader| reader.compound(&function.body.0));
            }
            Command::ExtendedTest(test, redirects) => {
                self.redirects(redirects.as_ref());
                self.test(&test.expr);
            }
        }
        self.input = outer;
        output
    }

    fn compound(&mut self, compound: &CompoundCommand) {
        match compound {
            CompoundCommand::BraceGroup(group) => _ = self.list(&group.list),
            CompoundCommand::Subshell(subshell) => _ = self.apart(|reader| reader.list(&subshell.list)),
            CompoundCommand::Coprocess(it) => _ = self.apart(|reader| reader.command(&it.body)),
            CompoundCommand::Arithmetic(it) => self.arithmetic(&it.expr.value),
            CompoundCommand::ForClause(clause) => self.for_each(clause),
            CompoundCommand::ArithmeticForClause(clause) => self.repeatedly(|reader| {
                for part in [&clause.initializer, &clause.condition, &clause.updater].into_iter().flatten() {
                    reader.arithmetic(&part.value);
                }
                reader.list(&clause.body.list);
            }),
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.repeatedly(|reader| {
                    reader.list(&clause.0);
                    reader.round(|reader| _ = reader.list(&clause.1.list));
                });
            }
            CompoundCommand::IfClause(clause) => {
                self.list(&clause.condition);
                let others =
                    clause.elses.iter().flatten().flat_map(|it| it.condition.iter().chain([&it.body]));
                for branch in [&clause.then].into_iter().chain(others) {
                    self.perhaps(|reader| reader.list(branch));
                }
            }
            CompoundCommand::CaseClause(clause) => {
                self.word(&clause.value.value);
                for case in &clause.cases {
                    case.patterns.iter().for_each(|pattern| _ = self.word(&pattern.value));
                    self.perhaps(|reader| case.cmd.as_ref().map(|list| reader.list(list)));
                }
            }
        }
    }

    fn for_each(&mut self, clause: &ForClauseCommand) {
        let values = match &clause.values {
            Some(values) => values.iter().flat_map(|value| self.words(&value.value)).collect(),
            None => vec![Word::unknown("$@")],
        };
        for value in values {
            let read = |reader: &mut Self| {
                reader.assign(&clause.variable_name, value.clone(), false);
                reader.list(&clause.body.list);
            };
            if value.is_literal() { self.round(read) } else { self.repeatedly(read) }
        }
    }

    fn test(&mut self, test: &ExtendedTestExpr) {
        use BinaryPredicate::{
            ArithmeticEqualTo, ArithmeticGreaterThan, ArithmeticGreaterThanOrEqualTo, ArithmeticLessThan,
            ArithmeticLessThanOrEqualTo, ArithmeticNotEqualTo,
        };
        match test {
            ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                self.test(left);
                self.test(right);
            }
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => self.test(inner),
            ExtendedTestExpr::UnaryTest(predicate, word) => {
                // `-v` evaluates an index, and so any substitution in it.
                if matches!(predicate, UnaryPredicate::ShellVariableIsSetAndAssigned) {
                    self.reading.add_unreadable(&format!("[[ -v {} ]]", word.value));
                }
                self.word(&word.value);
            }
            ExtendedTestExpr::BinaryTest(
                ArithmeticEqualTo
                | ArithmeticNotEqualTo
                | ArithmeticLessThan
                | ArithmeticLessThanOrEqualTo
                | ArithmeticGreaterThan
                | ArithmeticGreaterThanOrEqualTo,
                left,
                right,
            ) => [left, right].into_iter().for_each(|word| self.arithmetic(&word.value)),
            ExtendedTestExpr::BinaryTest(_, left, right) => {
                [left, right].into_iter().for_each(|word| _ = self.word(&word.value));
            }
        }
    }

    fn simple(&mut self, simple: &SimpleCommand) -> Output {
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        let name = simple.word_or_name.clone().map(Item::Word);
        let prefix = simple.prefix.iter().flat_map(|it| &it.0).map(|item| (item, true));
        let rest = name.iter().chain(simple.suffix.iter().flat_map(|it| &it.0)).map(|item| (item, false));
        for (item, is_prefix) in prefix.chain(rest) {
            match item {
                Item::AssignmentWord(assignment, _) if is_prefix => assignments.push(assignment),
                Item::Word(word) | Item::AssignmentWord(_, word) => words.extend(self.words(&word.value)),
                Item::IoRedirect(redirect) => redirects.push(redirect),
                Item::ProcessSubstitution(_, subshell) => {
                    self.substituted(&subshell.list);
                    words.push(Word::literal("/dev/fd/63"));
                }
            }
        }
        let descriptors = Vec::from_iter(redirects.into_iter().map(|redirect| self.redirect(redirect)));
        let output = self.run_with(&assignments, &words);
        if descriptors.contains(&1) { Output::Unknown } else { output }
    }

    fn run_with(&mut self, assignments: &[&Assignment], words: &[Word]) -> Output {
        if words.is_empty() {
            assignments.iter().for_each(|assignment| self.assignment(assignment, false));
            return Output::Unknown;
        }
        if assignments.is_empty() {
            return self.run(words);
        }
        // They hold for this command alone.
        let mut outer = self.scope.variables.clone();
        assignments.iter().for_each(|assignment| self.assignment(assignment, true));
        let assigned = self.scope.variables.clone();
        let output = self.run(words);
        outer.extend(
            mem::take(&mut self.scope.variables)
                .into_iter()
                .filter(|(name, value)| assigned.get(name) != Some(value)),
        );
        self.scope.variables = outer;
        output
    }

    /// Reads a process substitution, whose input may be another command's output.
    fn substituted(&mut self, list: &CompoundList) -> Output {
        let outer = mem::replace(&mut self.input, Output::Unknown);
        let output = self.apart(|reader| reader.list(list));
        self.input = outer;
        output
    }

    fn redirects(&mut self, redirects: Option<&RedirectList>) {
        redirects.into_iter().flat_map(|it| &it.0).for_each(|redirect| _ = self.redirect(redirect));
    }

    /// Gives the descriptor that it redirects.
    fn redirect(&mut self, redirect: &IoRedirect) -> i32 {
        let (descriptor, content) = match redirect {
            IoRedirect::OutputAndError(word, _) => {
                self.redirected_file(&word.value);
                (Some(1), Output::Unknown)
            }
            IoRedirect::HereString(descriptor, word) => (*descriptor, self.word(&word.value).into_output()),
            IoRedirect::HereDocument(descriptor, here) if here.requires_expansion => {
                (*descriptor, self.expanded_text(&here.doc.value).into_output())
            }
            IoRedirect::HereDocument(descriptor, here) => (*descriptor, Output::Text(here.doc.value.clone())),
            IoRedirect::File(descriptor, kind, target) => {
                // It may be a device, and then ripgrep searches the folder.
                let mut content = Output::Nothing;
                match target {
                    IoFileRedirectTarget::Fd(_) => {}
                    IoFileRedirectTarget::Duplicate(word)
                        if word.value.chars().all(|letter| letter.is_ascii_digit() || letter == '-') => {}
                    IoFileRedirectTarget::Filename(word) | IoFileRedirectTarget::Duplicate(word) => {
                        self.redirected_file(&word.value);
                    }
                    IoFileRedirectTarget::ProcessSubstitution(_, it) => content = self.substituted(&it.list),
                }
                let is_input = matches!(
                    kind,
                    IoFileRedirectKind::Read
                        | IoFileRedirectKind::ReadAndWrite
                        | IoFileRedirectKind::DuplicateInput
                );
                (descriptor.or(Some(i32::from(!is_input))), content)
            }
        };
        let descriptor = descriptor.unwrap_or(0);
        if descriptor == 0 {
            self.input = content;
        }
        descriptor
    }

    fn redirected_file(&mut self, raw: &str) {
        self.words(raw).iter().for_each(|word| self.mention(word, Access::Write));
    }
}
