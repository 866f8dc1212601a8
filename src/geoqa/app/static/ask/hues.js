// One colour for each family of types, the same in questions, completions and graphs.

const HUES = {
  GENT: "rock",
  GARE: "place",
  GLOC: "place",
  GEFF: "process",
  GEHE: "science",
  GMET: "science",
  GSCI: "science",
  BENT: "life",
  BFUN: "life",
  BMET: "life",
  BPAL: "life",
  BBOT: "life",
  BINS: "life",
  RELA: "plain",
};

export const FAMILIES = [...new Set(Object.values(HUES))];
export const hue = (type) => (Object.hasOwn(HUES, type) ? HUES[type] : "rock");
