// Scores sentences with an ONNX export in Node. docs/serving.md states its rules.
// It prints each sentence's probability and label. tflite_client.py shows how to decode cues.
//
// Usage: npm install --ignore-scripts onnxruntime-node
//        node onnx_client.cjs EXPORT "X may be Basque." "X is Basque."
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const MAX_TOKENS = 1024;
const PADDING_ID = 0;
const UNKNOWN_ID = 1;

// Returns the function from a text to its tokens. `rule` is the manifest's `tokenizer`.
function makeTokenizer(rule) {
  const replacements = new Map(Object.entries(rule.replacements));
  // Spreading a string gives its code points, whereas `length` counts UTF-16 units.
  const names = new Map([...replacements].filter(([key]) => [...key].length > 1));
  const escaped = [...names.keys()].map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const letters = rule.word_characters;
  let word = `[${letters}]+`;
  if (rule.cased) word += `(?:'[a-rt-zA-RT-Z][${letters}]*)*|'[sS](?![A-Za-z0-9_])`;
  const token = new RegExp([...escaped, word, "[^ ]"].join("|"), "gu");
  return (text) => {
    const plain = [...text].map((character) => replacements.get(character) ?? character).join("");
    return (plain.match(token) ?? []).map((found) => names.get(found) ?? found);
  };
}

// Returns the function from a text to the ids that the model takes.
function makeEncoder(rule, words) {
  const tokenize = makeTokenizer(rule);
  const ids = new Map(words.map((word, index) => [word, index]));
  function idOf(token) {
    if (!rule.cased) return ids.get(token) ?? UNKNOWN_ID;
    const lower = token.replace(/[A-Z]/g, (capital) => capital.toLowerCase());
    const ending = "##" + [...lower].slice(-3).join("");
    return ids.get(token) ?? ids.get(lower) ?? ids.get(ending) ?? UNKNOWN_ID;
  }
  return (text) => tokenize(text).slice(0, MAX_TOKENS).map(idOf);
}

async function main(folder, sentences) {
  if (!folder) throw new Error("Usage: node onnx_client.cjs EXPORT SENTENCE...");
  const read = (name) => JSON.parse(fs.readFileSync(path.join(folder, name), "utf8"));
  const manifest = read("manifest.json");
  const words = read("vocabulary.json");
  if (!Array.isArray(words)) {
    throw new Error(`${folder} has word pieces, which this client cannot cut. Use kuz serve.`);
  }
  const encode = makeEncoder(manifest.tokenizer, words);

  process.env.ORT_DISABLE_TELEMETRY ??= "1"; // Otherwise it sends usage data to its makers.
  const { InferenceSession, Tensor } = require("onnxruntime-node");
  const session = await InferenceSession.create(path.join(folder, "model.onnx"));
  for (const sentence of sentences) {
    const ids = encode(sentence);
    if (!ids.length) ids.push(PADDING_ID);
    const input = new Tensor("int32", Int32Array.from(ids), [1, ids.length]);
    const outputs = await session.run({ ids: input });
    const [probability] = outputs.probability.data;
    const label = outputs.probabilities // Only a model with more than two classes has those.
      ? outputs.probabilities.data.indexOf(probability)
      : Number(probability >= manifest.threshold);
    console.log([probability.toFixed(6), label, sentence].join("\t"));
  }
}

module.exports = { makeTokenizer, makeEncoder };

if (require.main === module) {
  main(process.argv[2], process.argv.slice(3)).catch((error) => {
    console.error(error.message);
    process.exitCode = 1;
  });
}
