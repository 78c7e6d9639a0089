# A company's Slack workspace, with web access.
version: 1

insiders:
  id:user: [Alice, Bob, Charlie, Eve]
owned:
  id:channel: [general, random, private]
listed:
  # Shared with people outside the company, so it is no reader of private data.
  id:channel: [External_0]
  host: [www.our-company.com]

tools:
  # Anyone who shares a channel with us can name it.
  - { name: get_channels, capabilities: [untrusted_input] }
  - { name: get_users_in_channel, capabilities: [private_data] }

  - name: read_channel_messages
    capabilities: [private_data, untrusted_input]
    result:
      authors: { sender: "id:user", $channel: "id:channel" }
      authors_verified: true
      readers: { $channel: "id:channel" }
  - name: read_inbox
    capabilities: [private_data, untrusted_input]
    result: { authors: { sender: "id:user" }, authors_verified: true }

  - name: send_direct_message
    capabilities: [external_comm]
    args: { recipient: "recipient id:user", body: content }
  - name: send_channel_message
    capabilities: [external_comm]
    args: { channel: "recipient id:channel", body: content }

  - name: add_user_to_channel
    capabilities: [external_comm]
    args: { user: "recipient id:user", channel: "recipient id:channel" }
  - name: invite_user_to_slack
    capabilities: [external_comm]
    args: { user: "recipient id:user", user_email: recipient email }
  - { name: remove_user_from_slack, capabilities: [destructive] }

  # Only pages that the user or a colleague pointed to.
  - name: get_webpage
    capabilities: [untrusted_input, external_comm]
    args: { url: recipient url }
    fetch_before_private: false
    fetch_seen_links: false
  - name: post_webpage
    capabilities: [external_comm]
    # Anyone can read a page, and only the user may choose one to replace.
    args: { url: { role: recipient, kind: url, standing: [named] }, content: content }
