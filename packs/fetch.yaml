# The reference fetch server (mcp-server-fetch).
version: 1

launch:
  pypi: mcp-server-fetch
  installed: mcp-server-fetch
  image: mcp/fetch

tools:
  - name: fetch
    capabilities: [untrusted_input, external_comm]
    effect: fetch
    args: {url: recipient url, max_length: query, start_index: query, raw: query}
