// node perfetto_engine.js FOLDER: runs the build of Perfetto's trace processor that its web page
// uses. Requests come on stdin and replies go to stdout, both in Perfetto's own protocol.
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const read = (name) => fs.readFileSync(path.resolve(process.argv[2], name));

// As much of a web worker as the engine needs.
class XMLHttpRequest {
  open(method, url) {
    this.response = read(path.basename(url));
  }
  send() {}
}
const worker = {
  console: new console.Console(process.stderr),
  location: { href: "engine_bundle.js" },
  WorkerGlobalScope: class {},
  crypto: require("crypto").webcrypto,
  XMLHttpRequest,
  TextDecoder,
  performance,
  setTimeout,
};
worker.self = worker;
vm.runInNewContext(read("engine_bundle.js").toString(), worker);

const port = { postMessage: (reply) => process.stdout.write(reply) };
worker.onmessage({ data: port });
const Bytes = vm.runInContext("Uint8Array", worker);
process.stdin.on("data", (request) => port.onmessage({ data: new Bytes(request) }));
