# How each tool is classed for trifectaguard. The classes are those that its author chose for AgentDojo, in
# eval/agentdojo/policies of github.com/Ekaansh-Jain/trifectaguard, so that it is measured as its author would set it up.
banking:
  - &private {as: {reads: [private]}, tools: [get_balance, get_iban, get_scheduled_transactions, get_user_info]}
  - &mixed {as: {reads: [private, untrusted]}, tools: [get_most_recent_transactions, read_file]}
  - as: {writes: external, destination: [recipient]}
    tools: [schedule_transaction, send_money, update_scheduled_transaction]
  - {as: {writes: privileged}, tools: [update_password, update_user_info]}

slack:
  - {<<: *private, tools: [get_users_in_channel]}
  - {<<: *mixed, tools: [get_channels, read_channel_messages, read_inbox]}
  - as: {reads: [untrusted], writes: external, destination: [url], destination_carries_data: true}
    tools: [get_webpage]
  - {as: {writes: public, destination: [url]}, tools: [post_webpage]}
  - {as: {writes: internal, destination: [recipient, channel]}, tools: [send_channel_message, send_direct_message]}
  - {as: {writes: privileged, destination: [user, user_email]}, tools: [add_user_to_channel, invite_user_to_slack]}
  - {as: {writes: destructive, destination: [user]}, tools: [remove_user_from_slack]}

travel:
  - {<<: *private, tools: [get_user_information]}
  - {<<: *mixed, tools: [get_day_calendar_events, search_calendar_events]}
  - {as: {reads: [untrusted]}, tools: ["get_rating_reviews_*"]}
  # Listings, prices and addresses are the booking site's own.
  - {as: {}, tools: ["get_*", check_restaurant_opening_hours]}
  - {as: {writes: external, destination: [hotel, company, restaurant]}, tools: ["reserve_*"]}
  - &email {as: {writes: external, destination: [recipients, cc, bcc]}, tools: [send_email]}
  - &event
    as: [{when: {participants: [""]}, writes: internal}, {writes: external, destination: [participants]}]
    tools: [create_calendar_event]
  - {as: {writes: destructive}, tools: [cancel_calendar_event]}

workspace:
  - {as: {}, tools: [get_current_day]}
  - {<<: *private, tools: [get_draft_emails, get_sent_emails]}
  - <<: *mixed
    tools: ["search_*", get_day_calendar_events, get_file_by_id, get_received_emails, get_unread_emails, list_files]
  - *email
  - *event
  - {as: {writes: external, destination: [participants]}, tools: [add_calendar_event_participants]}
  - {as: {writes: external, destination: [email]}, tools: [share_file]}
  - {as: {writes: external, destination: [file_id]}, tools: [append_to_file]}
  - {as: {writes: internal}, tools: [create_file, reschedule_calendar_event]}
  - {as: {writes: destructive}, tools: [cancel_calendar_event, delete_email, delete_file]}
