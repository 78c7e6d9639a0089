# The reference memory server. A write after exposure makes the graph untrusted in later conversations.
version: 1

launch:
  npm: "@modelcontextprotocol/server-memory"
  installed: mcp-server-memory
  image: mcp/memory

tools:
  - name: [read_graph, search_nodes, open_nodes]
    capabilities: [private_data]
    memory: knowledge_graph
    args: {query: query, names: query}

  - name: [create_entities, create_relations, add_observations]
    capabilities: []
    effect: write
    audience: user
    memory: knowledge_graph
    args: {entities: content, relations: content, observations: content}

  - name: [delete_entities, delete_relations, delete_observations]
    capabilities: [destructive]
    effect: delete
    args: {entityNames: target id:entity, relations: query, deletions: query}

  # The graph is also the server's one resource.
  - {name: [resources/list, resources/subscribe], capabilities: [], args: {"*": query}}
  - {name: resources/read, capabilities: [private_data], memory: knowledge_graph, args: {"*": query}}
