// The reference server listens on every interface and has no setting for that.
// Loaded before it, this keeps it on loopback and prints the port that it got.
const { Server } = require("node:net");

const listen = Server.prototype.listen;
Server.prototype.listen = function (port, done) {
  this.once("listening", () => console.log(`listening ${this.address().address} ${this.address().port}`));
  return listen.call(this, Number(port), "127.0.0.1", done);
};
