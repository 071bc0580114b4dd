// Performs calls on JavaScript code for pertinent, and reports what happened. It never judges.
//
// The protocol is in docs/protocol.md. Only the standard library is used, from Node 20 on. Node
// cannot move a descriptor, so whoever starts the driver moves the channel, and gives its two
// descriptors as arguments.

import { Channel } from "./channel.mjs";
import { Driver } from "./driver.mjs";

const [input = 0, output = 1] = process.argv.splice(2).map(Number);
// If the channel has not been moved, what the program prints must at least stay out of it.
if (output === 1) Object.defineProperty(process, "stdout", { get: () => process.stderr });

const channel = new Channel(input, output);
const driver = new Driver(channel);
while (true) {
  await driver.serve(channel.receive());
}
