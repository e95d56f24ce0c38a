// A whole system: a number with a unit seen in training is a result, and the word before it is its test.
//
// relboard compare sample crf examples/node_tagger/tagger.toml

const fs = require("fs");
const path = require("path");

const PATTERN = /(\p{L}+)(?: de)? (\d+(?:[.,]\d+)? ?([\p{L}\d%/]+))/dgu;

function read(file) {
  return fs.readFileSync(file, "utf8").split("\n").filter(Boolean).map((line) => JSON.parse(line));
}

function train(training, model) {
  const results = read(training).flatMap((doc) => doc.relations.map((link) => doc.entities[link.source]));
  const units = results.map((result) => result.text.split(" ").at(-1));
  fs.writeFileSync(path.join(model, "units.json"), JSON.stringify(units));
}

function annotated({ id, text }, units) {
  // relboard counts characters, where JavaScript counts an emoji as two.
  const entity = (label, span) => ({ label, spans: [span.map((at) => [...text.slice(0, at)].length)] });
  const entities = [];
  const relations = [];
  for (const match of text.matchAll(PATTERN)) {
    if (units.has(match[3])) {
      relations.push({ label: "REL", source: entities.length, target: entities.length + 1 });
      entities.push(entity("RML", match.indices[2]), entity("EVENT", match.indices[1]));
    }
  }
  return { id, entities, relations };
}

function predict(model, input, output) {
  const units = new Set(JSON.parse(fs.readFileSync(path.join(model, "units.json"), "utf8")));
  fs.writeFileSync(output, read(input).map((doc) => JSON.stringify(annotated(doc, units)) + "\n").join(""));
}

const [step, ...files] = process.argv.slice(2);
({ train, predict })[step](...files);
