// A shared link holds questions, not answers, and in the fragment, which no server or proxy logs.

const SHARED_TURNS = 12;

export const sharedQuestions = (hash) =>
  new URLSearchParams(hash.slice(1)).getAll("q").filter((question) => question.trim()).slice(-SHARED_TURNS);

export const questionsHash = (questions) => `#${new URLSearchParams(questions.map((question) => ["q", question]))}`;

/** The last turn, after as many earlier ones as it leans on. */
export function shareLink(turns) {
  let first = turns.length - 1;
  while (first > 0 && !selfContained(turns.slice(first))) first -= 1;
  const questions = turns.slice(first).slice(-SHARED_TURNS).map(({ question }) => question);
  return location.origin + location.pathname + questionsHash(questions);
}

/** A reply's context holds the question as it was understood, around its subject, and the subjects. */
function selfContained(turns) {
  const { question, reply } = turns[0];
  const { before = "", after = "" } = reply.context ?? {};
  const named = new Set();
  const grounded = turns.every(({ reply: { entities, values, context } }) => {
    for (const { name } of entities) named.add(name);
    const subjects = context?.subjects ?? [];
    const described = subjects.length === 1 && values.includes(subjects[0]); // the answer, then, is the subject
    const known = described || subjects.every((name) => named.has(name));
    for (const value of values) named.add(value);
    return known;
  });
  return grounded && question.startsWith(before) && question.endsWith(after);
}
