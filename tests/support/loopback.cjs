// Preloaded into peers that would listen on every interface, so that they listen on loopback alone.
const { Server } = require("node:net");

const openListen = Server.prototype.listen;

Server.prototype.listen = function listenOnLoopback(port, ...rest) {
  const namesNoHost = Number.isInteger(Number(port)) && typeof rest[0] !== "string";
  return openListen.call(this, port, ...(namesNoHost ? ["127.0.0.1"] : []), ...rest);
};
