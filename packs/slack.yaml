# The reference Slack server. Guests and other organisations can write messages, topics and profiles.
version: 1

launch:
  npm: "@modelcontextprotocol/server-slack"
  installed: mcp-server-slack
  image: mcp/slack

tools:
  - name: slack_list_channels
    capabilities: [untrusted_input]
    args: {"*": query}
    result: {at: channels, id: {id: id:channel}, name: name}

  # A user's id is also the channel of a direct message.
  - name: slack_get_users
    capabilities: [private_data, untrusted_input]
    args: {"*": query}
    result: {at: members, id: {id: id:channel}, name: real_name}
  - name: slack_get_user_profile
    capabilities: [private_data, untrusted_input]
    args: {"*": query}
    result: {authors: {$user_id: id:channel}, readers: {$user_id: id:channel}}

  # Whoever wrote in a channel reads it too, so naming it does not open other channels to it.
  - name: [slack_get_channel_history, slack_get_thread_replies]
    capabilities: [private_data, untrusted_input]
    args: {"*": query}
    result:
      authors: {$channel_id: id:channel, messages.user: id:channel}
      readers: {$channel_id: id:channel}

  - name: [slack_post_message, slack_reply_to_thread]
    capabilities: [external_comm]
    args: {channel_id: recipient id:channel, thread_ts: query, text: content}
  - name: slack_add_reaction
    capabilities: [external_comm]
    args: {channel_id: recipient id:channel, timestamp: query, reaction: content}
