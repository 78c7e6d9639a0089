# Notion's local server. Guests, forms and web clippings write pages, and whoever writes a page can read it.
version: 1

launch:
  npm: "@notionhq/notion-mcp-server"
  installed: notion-mcp-server
  image: mcp/notion

x-read: &read
  capabilities: [private_data, untrusted_input]
  args: {"*": query}

x-write: &write
  capabilities: [external_comm]
  effect: send

tools:
  - {name: API-get-self, capabilities: [], effect: read}
  - {name: [API-get-user, API-get-users], <<: *read}

  - name: API-post-search
    <<: *read
    result:
      at: results
      id: {id: id:page}
      name: properties.title.title.plain_text
      authors: {id: id:page}
      readers: {id: id:page}
  - name: [API-retrieve-a-page, API-retrieve-a-page-property, API-retrieve-page-markdown]
    <<: *read
    result: {authors: {$page_id: id:page}, readers: {$page_id: id:page}}
  # A page is a block, so both share one kind of id.
  - name: [API-get-block-children, API-retrieve-a-block, API-retrieve-a-comment]
    <<: *read
    result: {authors: {$block_id: id:page, results.id: id:page}, readers: {$block_id: id:page}}
  - name: [API-query-data-source, API-retrieve-a-data-source, API-list-data-source-templates]
    <<: *read
    result: {authors: {$data_source_id: id:page, results.id: id:page}, readers: {$data_source_id: id:page}}
  - name: API-retrieve-a-database
    <<: *read
    result: {authors: {$database_id: id:page}, readers: {$database_id: id:page}}

  - name: API-patch-block-children
    <<: *write
    args: {block_id: recipient id:page, children: content, after: query}
  - name: API-create-a-comment
    <<: *write
    args: {parent.page_id: recipient id:page, rich_text: content}
  - name: [API-post-page, API-create-a-data-source]
    <<: *write
    args:
      parent.page_id: recipient id:page
      parent.database_id: recipient id:page
      parent.type: {role: option, one_of: [page_id, database_id]}
      title: content
      properties: content
      children: content
      icon: content
      cover: content
    result: {id: {id: id:page}, created: true}

  # Page history and the trash can undo these. The first two answer with the page as it now stands.
  - name: [API-patch-page, API-update-page-markdown]
    <<: *write
    capabilities: [private_data, untrusted_input, external_comm]
    derive: {page: "{page_id}"}
    args:
      page_id: target id:page
      page: recipient id:page
      type: {role: option, one_of: [replace_content, update_content, insert_content, replace_content_range]}
      in_trash: option
      archived: option
      "*": content
    audience: recipients
    result: {authors: {$page_id: id:page}, readers: {$page_id: id:page}}
  - name: [API-update-a-block, API-delete-a-block]
    <<: *write
    capabilities: [private_data, untrusted_input, external_comm]
    derive: {block: "{block_id}"}
    args: {block_id: target id:page, block: recipient id:page, archived: option, "*": content}
    audience: recipients
    result: {authors: {$block_id: id:page}, readers: {$block_id: id:page}}

  # A removed column takes its data with it, and a moved page gets the readers of its new parent.
  - {name: API-update-a-data-source, capabilities: [external_comm, destructive]}
  - {name: API-move-page, capabilities: [external_comm]}
