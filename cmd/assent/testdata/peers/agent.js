// An agent on an official TypeScript client: node agent.js CLIENT [ASSENT_BINARY]
// With a binary it connects through "assent stdio", and otherwise over HTTP. It prints what it
// connected to, then makes each call that it reads, as a line of JSON, and prints the result.
import { createInterface } from "node:readline";

const [name, binary] = process.argv.slice(2);
const { ASSENT_URL, ASSENT_KEY } = process.env;

const modules = name.startsWith("1.x")
  ? ["sdk/client/index.js", "sdk/client/streamableHttp.js", "sdk/client/stdio.js"]
  : ["client", "client/stdio"];
const { Client, StreamableHTTPClientTransport, StdioClientTransport } = Object.assign(
  {},
  ...(await Promise.all(modules.map((path) => import(`@modelcontextprotocol/${path}`)))),
);

// 2.x speaks protocol 2026-07-28 only when asked to.
const options = name.endsWith("auto") ? { versionNegotiation: { mode: "auto" } } : {};
const client = new Client({ name: "test", version: "1" }, options);
await client.connect(
  binary
    ? new StdioClientTransport({ command: binary, args: ["stdio"], env: { ASSENT_URL, ASSENT_KEY } })
    : new StreamableHTTPClientTransport(new URL("/mcp", ASSENT_URL), {
        requestInit: { headers: { Authorization: `Bearer ${ASSENT_KEY}` } },
      }),
);

// Having listed the tools, the client checks each result against its tool's output schema.
const { tools } = await client.listTools();
console.log(JSON.stringify({ version: client.getNegotiatedProtocolVersion?.(), tools: tools.map((tool) => tool.name) }));

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await client.callTool(JSON.parse(line))));
}
await client.close();
