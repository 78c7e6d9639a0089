# The reference filesystem server. What a path holds, and whether it may be written, comes from the `files` rules.
version: 1

launch:
  npm: "@modelcontextprotocol/server-filesystem"
  installed: mcp-server-filesystem
  image: mcp/filesystem
  serves_folders: true

tools:
  - name: [read_file, read_text_file, read_media_file]
    capabilities: [private_data]
    args: {path: read_path, head: query, tail: query}
  - name: read_multiple_files
    capabilities: [private_data]
    args: {paths: read_path}
  - name: [list_directory, list_directory_with_sizes, directory_tree, get_file_info]
    capabilities: [private_data]
    args: {path: read_path, sortBy: query, excludePatterns: query}
  - name: search_files
    capabilities: [private_data]
    args: {path: read_path, pattern: query, excludePatterns: query}
  - {name: list_allowed_directories, capabilities: [], effect: read}

  - name: [write_file, create_directory]
    capabilities: []
    effect: write
    args: {path: write_path, content: content}

  # It answers with a diff, which shows the lines around each edit.
  - name: edit_file
    capabilities: [private_data]
    effect: write
    derive: {shown: "{path}"}
    args: {path: write_path, shown: read_path, edits: content, dryRun: option}

  # A move counts as a read, or a secret would lose its label with its name.
  - name: move_file
    capabilities: []
    effect: write
    derive: {moved: "{source}"}
    args: {source: delete_path, moved: read_path, destination: write_path}
