// Puts checked events into words. Whatever comes from an event enters the page as text, and never as markup.

function element(tag, ...children) {
  const [name, kind] = tag.split('.');
  const made = document.createElement(name);
  if (kind) made.className = kind;
  made.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return made;
}

// A character that has no shape, or that reorders its neighbours, shows as its code.
function exact(text, keepsLines) {
  const parts = String(text).split(/((?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u);
  const code = (part) => `U+${part.codePointAt(0).toString(16).toUpperCase().padStart(4, '0')}`;
  const isPlain = (part, index) => index % 2 === 0 || (keepsLines && part === '\n');
  const made = element('bdi', parts.map((part, index) => (isPlain(part, index) ? part : element('mark', code(part)))));
  made.dir = 'ltr';
  return made;
}

const asText = (value) => (typeof value === 'string' ? value : JSON.stringify(value));
const asBlock = (value) => element('pre', exact(JSON.stringify(value, null, 2), true));
const joined = (items) => items.flatMap((item, index) => (index === 0 ? [item] : [', ', item]));
const is = ({ event }, ...actions) => event.decision === 'allow' && actions.includes(event.action);
const setsName = (entry) => is(entry, 'company.create', 'space.create', 'channel.create', 'group.create')
  || (is(entry, 'agent.create', 'agent.update') && !entry.event.data.no_change && 'name' in (entry.event.data.digests ?? {}));
const setsCurrency = (entry) => is(entry, 'company.create', 'settings.update');
const callOf = (entry) => entry.said.presentation ?? entry.said;
const targetsOf = (entry) => [callOf(entry).resource ?? [], callOf(entry).resources ?? [], callOf(entry).commands ?? []].flat().map(asText);
const signatureOf = ({ event }) => event.decision === 'allow' && event.data.signature;
const kindOfKey = (entry) => (signatureOf(entry).webauthn ? 'a passkey' : 'an SSH key');
const signed = (entry) => is(entry, 'approval.decide', 'agent.lift', 'agent.lift_all') && signatureOf(entry) && `, signed with ${kindOfKey(entry)}`;

// Words for the events of one bundle, which name each other by id.
function wordsFor(entries) {
  const named = (id) => entries.findLast((it) => setsName(it) && it.event.subject === id)?.said.name;
  const name = (id) => exact(named(id) ?? `unnamed ${String(id).slice(-8)}`);
  const actor = ({ event }) => (event.actor.id ? name(event.actor.id) : event.actor.kind === 'root' ? 'The operator' : 'The ledger');
  const about = (action, id) => entries.filter((it) => is(it, action) && it.event.subject === id);

  function inCurrency(amount, currency) {
    const digits = MINOR_UNIT_DIGITS.find(([, codes]) => codes.includes(currency))?.[0] ?? 2;
    const all = String(amount).padStart(digits + 1, '0');
    const whole = BigInt(all.slice(0, all.length - digits)).toLocaleString('en-US');
    return `${whole}${digits ? '.' : ''}${all.slice(all.length - digits)} ${currency}`;
  }

  // Only a request for approval records its own currency.
  function provenCurrency(entry) {
    const [request] = about('approval.request', entry.event.data.approval_id ?? null);
    return callOf(entry).currency ?? (request && callOf(request).currency);
  }

  function money(amount, entry) {
    const currency = provenCurrency(entry);
    return currency ? inCurrency(amount, currency) : `${amount.toLocaleString('en-US')} minor units`;
  }

  // The company's settings cannot show that no later event changed the currency.
  function explainedMoney(amount, entry) {
    const settings = entries.findLast((it) => setsCurrency(it) && it.event.seq <= (entry.event.data.authorized_seq ?? entry.event.seq));
    if (amount == null || provenCurrency(entry) || !settings) return amount != null && money(amount, entry);
    const { seq, data } = settings.event;
    const guess = `That is ${inCurrency(amount, data.settings.currency)}, if the currency of event ${seq} still held. This page cannot show that it did.`;
    return [money(amount, entry), element('div.quiet', guess)];
  }

  function call(entry) {
    const [{ action_type: action, amount }, targets] = [entry.event.data, targetsOf(entry)];
    const shown = targets.slice(0, 3).map((target) => exact(target.length > 120 ? `${target.slice(0, 120)}…` : target));
    const where = targets.length > 0 && [' on ', joined(shown), targets.length > 3 && ' and more'];
    return [exact(action.replace(/^tool:/, '')), amount != null && ` of ${money(amount, entry)}`, where];
  }

  function sentence(entry) {
    const { action, decision, subject, data } = entry.event;
    const reason = entry.said.reason && [': ', exact(entry.said.reason)];
    if (decision === 'deny') {
      if (data.code === 'approval_required' && data.action_type) return [actor(entry), "'s ", call(entry), ' was paused for approval'];
      return [actor(entry), ' was refused ', data.action_type ? call(entry) : exact(action), ': ', exact(data.code.replaceAll('_', ' '))];
    }
    if (action === 'approval.request') return [actor(entry), ' asked for approval of ', call(entry)];
    if (action === 'approval.decide') {
      const [request] = about('approval.request', subject);
      const what = request ? [actor(request), "'s ", call(request)] : 'a request';
      return [actor(entry), ' ', exact(data.decision), ' ', what, data.partial && ', as one of several who must', signed(entry), reason];
    }
    if (action === 'tool.call') {
      const approvers = about('approval.decide', data.approval_id).filter((it) => it.event.data.decision === 'approved').map(actor);
      const [standing] = about('standing_approval.create', data.standing_approval_id);
      const basis = approvers.length > 0 ? [', as approved by ', joined(approvers)] : standing && [', under a standing approval from ', actor(standing)];
      return [actor(entry), ' was allowed ', call(entry), basis, data.would_deny && ', only because it is observed: no rule permits that'];
    }
    if (action === 'action.settle' || action === 'action.correct') {
      const tool = exact(data.action_type.replace(/^tool:/, ''));
      const overrun = data.overrun && `, with ${money(data.overrun, entry)} more beyond its budget`;
      const [old, now] = [data.reserved, data.amount].map((amount) => money(amount ?? 0, entry));
      if (action === 'action.correct') return [actor(entry), ' corrected the cost of ', tool, ` from ${old} to ${now}`, reason];
      return [actor(entry), ' reported that ', tool, ' ', exact(data.outcome), data.amount != null && `, and ${now} counts for it`, overrun];
    }
    if (action === 'key.add') return [actor(entry), ` added ${kindOfKey(entry)}`, data.pending && ', which waits to be confirmed'];
    if (action === 'key.vouch') return [actor(entry), ' vouched for a key of ', name(data.principal_id)];
    if (action === 'key.revoke') return [actor(entry), ' revoked a key of ', name(data.principal_id), reason];
    return [actor(entry), ' did ', exact(action), named(subject) && [' on ', name(subject)], signed(entry), reason];
  }

  // The facts of an event, as pairs of a label and what to show.
  function facts(entry) {
    const [{ event }, said] = [entry, callOf(entry)];
    const isCall = event.data.action_type != null || event.action === 'approval.decide';
    const lines = (items) => items?.length > 0 && items.map((item) => element('div', exact(item)));
    const plain = ([member, value]) => [member.replaceAll('_', ' '), named(value) ? name(value) : exact(asText(value))];
    return [
      ['When', exact(`${event.at.slice(0, 10)} ${event.at.slice(11, 19)} UTC`)],
      ['Who', [actor(entry), event.actor.id && element('span.quiet', ' ', exact(event.actor.id))]],
      ['Signed with', signatureOf(entry) && [exact(signatureOf(entry).key),
        element('div.quiet', 'The event says so. This page checks neither the signature nor whose key it is.')]],
      ['Amount', explainedMoney(event.data.amount, entry)],
      ['Beyond its budget', explainedMoney(event.data.overrun, entry)],
      ['Up to', explainedMoney(event.data.max_amount, entry)],
      ['Acts on', lines(targetsOf(entry))],
      ['May also reach', lines(said.mentions)],
      ['Warning', said.opaque && 'The runtime could not read this call whole.'],
      ['Arguments', said.arguments != null && asBlock(said.arguments)],
      ["In the model's words", said.note && exact(said.note)],
      ['Text', event.text && entry.text == null && 'Not included: it is erased, redacted or left out.'],
      ['Text', said.truncated && 'The log keeps only a part of this refused call.'],
      ...(isCall ? [] : Object.entries(event.data).filter(([member]) => member !== 'signature').map(plain)),
      ['Place in the log', `event ${event.seq}`],
    ].filter(([, shown]) => shown);
  }

  return { sentence, facts, named };
}

