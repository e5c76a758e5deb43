// The words for each of the scores that `content.scores` can name.

/** @type {Record<string, {title: string, meaning: string}>} */
export const SCORES = {
  total: {
    title: "Doubt",
    meaning: "From 0, when one class has all the probability, to 1, when all share it.",
  },
  aleatoric: {
    title: "Doubt from the image",
    meaning: "The doubt that more examples would not remove.",
  },
  epistemic: {
    title: "Doubt from the model",
    meaning: "The rest of the doubt: its prototypes disagree.",
  },
  explanation_aleatoric: {
    title: "Ambiguity",
    meaning: "From 0 to 1: how far another class is just as near.",
  },
  explanation_epistemic: {
    title: "Unfamiliarity",
    meaning: "The share of the training images that are nearer to their class. About 0.5 is usual.",
  },
  encoding: {
    title: "Doubt from the encoding",
    meaning: "From 0 to 1: how far the image's sampled codes disagree.",
  },
  encoding_share: {
    title: "Share of the encoding",
    meaning: "That doubt, as a share of all the doubt.",
  },
  novelty: {
    title: "Novelty",
    meaning:
      "How unlike the training images it is. New images of the usual kind average 0, and few pass 4. Training images lie lower.",
  },
};
