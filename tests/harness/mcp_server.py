"""The least that the client takes for an MCP server: two tools, on standard input and output."""

import json
import sys

TOOLS = [{"name": name, "description": name, "inputSchema": {"type": "object"}} for name in ("query", "drop")]

if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        version = request.get("params", {}).get("protocolVersion")
        about = {"name": "db", "version": "1"}
        results = {
            "initialize": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about},
            "tools/list": {"tools": TOOLS},
            "tools/call": {"content": [{"type": "text", "text": "42 rows"}]},
        }
        if "id" in request:
            answer = {"jsonrpc": "2.0", "id": request["id"], "result": results.get(request["method"], {})}
            print(json.dumps(answer), flush=True)
