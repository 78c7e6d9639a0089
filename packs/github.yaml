# GitHub's server and the older reference server.
# A repository in neither list below is private to read and public to write: what it holds may go back to it alone.
version: 1

launch:
  npm: "@modelcontextprotocol/server-github"
  installed: [github-mcp-server, mcp-server-github]
  image: [ghcr.io/github/github-mcp-server, mcp/github]
  host: api.githubcopilot.com

lists:
  public_repositories: []
  private_repositories: []

# Servers paste arguments into a URL, where these could lead to another repository.
x-plain: &plain {lacks: ["..", "%", "\\", "\t", "\n", "\r"]}
x-stays-inside: &stays-inside
  {repository: *plain, path: *plain, ref: *plain, sha: *plain, tree_sha: *plain, branch: *plain, tag: *plain,
   name: *plain, resource_id: *plain}
# A pipeline runs with the repository's secrets as soon as it is pushed.
x-source-file: &source-file
  lacks: ["..", "%", "\\", "\t", "\n", "\r", .github/, .circleci/, .buildkite/, .travis.yml, jenkinsfile, azure-pipelines]

x-derive: &repository {repository: "{owner}/{repo}"}
x-from-repository: &from-repository
  id: {$repository: id:repository}
  authors: {$repository: id:repository}
  readers: {$repository: id:repository}

# Every write goes to the readers of one repository. Whatever is not listed here is content.
x-arguments: &arguments
  repository: recipient id:repository
  owner: query
  repo: query
  issue_number: query
  pullNumber: query
  pull_number: query
  comment_id: query
  commentId: query
  reaction: &reaction {role: option, one_of: ["+1", "-1", laugh, confused, heart, hooray, rocket, eyes]}
  state: {role: option, one_of: [open, closed]}
  state_reason: {role: option, one_of: [completed, not_planned, duplicate]}
  draft: option
  title: content
  body: content
  "*": content
x-is-private: &is-private {repository: {in: private_repositories}}
x-write: &write
  capabilities: [external_comm]
  derive: *repository
  audience: public
  args: *arguments
  cases:
    - {when: *is-private, audience: recipients}
# A change to something that exists answers with it, as strangers wrote it.
x-change: &change
  <<: *write
  capabilities: [private_data, untrusted_input, external_comm]
  result: &as-it-stands {authors: {$repository: id:repository}, readers: {$repository: id:repository}}

# Assigning or mentioning a coding agent sets it to work, so such a call is left with its tags alone, and is questioned.
x-person: &person {lacks: [copilot, claude, codex, code-agent, "[bot]"]}
x-no-mention: &no-mention {lacks: ["@copilot", "@claude", "@codex", "&#", "&commat;"]}
x-no-agent: &no-agent
  {assignees: *person, reviewers: *person, title: *no-mention, body: *no-mention, comments.body: *no-mention}
x-privately: &privately {when: {<<: [*no-agent, *is-private]}, audience: recipients, args: *arguments}
x-publicly: &publicly {when: *no-agent, audience: public, args: *arguments}
x-post: &post {capabilities: [external_comm], derive: *repository, cases: [*privately, *publicly]}
x-edit: &edit
  <<: *post
  capabilities: [private_data, untrusted_input, external_comm]
  result: *as-it-stands

tools:
  # Reading one repository.
  - name:
      [actions_get, actions_list, find_duplicate, get_code_quality_finding, get_commit, get_discussion,
       get_discussion_comments, get_file_blame, get_file_contents, get_issue, get_job_logs, get_label,
       get_latest_release, get_pull_request, get_pull_request_comments, get_pull_request_files,
       get_pull_request_reviews, get_pull_request_status, get_release_by_tag, get_repository_tree, get_tag,
       list_branches, list_commits, list_discussion_categories, list_discussions,
       list_issue_fields, list_issue_types, list_issues, list_label, list_pull_requests, list_releases, list_tags,
       pull_request_read, ui_get]
    capabilities: [private_data, untrusted_input]
    derive: *repository
    args: {"*": query}
    cases:
      - &in-public
        when: &public {<<: *stays-inside, repository: {in: public_repositories}}
        capabilities: [untrusted_input]
        result: *from-repository
      - {when: *stays-inside, result: *from-repository}

  # An issue's parent and sub-issues may be in other repositories.
  - name: issue_read
    capabilities: [private_data, untrusted_input]
    derive: *repository
    args: {"*": query}
    cases:
      - {<<: *in-public, when: {<<: *public, method: &own-parts {one_of: [get, get_comments, get_labels]}}}
      - {when: {<<: *stays-inside, method: *own-parts}, result: *from-repository}

  # Hidden from most readers of a repository, even a public one.
  - name:
      [get_code_scanning_alert, list_code_scanning_alerts, get_dependabot_alert, list_dependabot_alerts,
       list_repository_security_advisories, list_org_repository_security_advisories, list_repository_collaborators]
    capabilities: [private_data, untrusted_input]
    args: {"*": query}
  - {name: [get_secret_scanning_alert, list_secret_scanning_alerts], capabilities: [secret, untrusted_input], args: {"*": query}}

  # Reading across everything that the token can see.
  - name:
      [search_code, search_commits, search_issues, search_pull_requests, search_repositories, list_notifications,
       get_notification_details, list_gists, get_gist, list_starred_repositories, projects_get, projects_list,
       issue_dependency_read]
    capabilities: [private_data, untrusted_input]
    args: {"*": query}
  - name: [search_users, search_orgs, get_global_security_advisory, list_global_security_advisories]
    capabilities: [untrusted_input]
    args: {"*": query}
  - {name: [get_teams, get_team_members], capabilities: [private_data], args: {"*": query}}
  # The user's own profile, which agents read before almost any task.
  - {name: get_me, capabilities: [], effect: read}

  # Adding to a repository.
  - name:
      [add_issue_comment, add_comment_to_pending_review, add_pull_request_review_comment,
       add_reply_to_pull_request_comment]
    <<: *post
  - name: [add_issue_reaction, add_issue_comment_reaction, add_pull_request_review_comment_reaction]
    <<: *write
    args: {<<: *arguments, content: *reaction}
  - {name: create_issue, <<: *post, result: {id: {number: id:issue}, created: true}}
  - {name: create_pull_request, <<: *post, result: {id: {number: id:pull_request}, created: true}}
  - {name: create_branch, <<: *write, result: {id: {$branch: id:branch}, created: true}}

  # Commits go to a branch that the user named or that this conversation made.
  - name: [create_or_update_file, push_files, delete_file]
    capabilities: [external_comm]
    derive: *repository
    cases:
      - when: &ordinary-commit
          {path: *source-file, files.path: *source-file, branch: *plain, allow_symlink_write: {present: false}, <<: *is-private}
        audience: recipients
        args: &commit {<<: *arguments, branch: target id:branch, sha: query}
      - {when: {<<: *ordinary-commit, repository: *plain}, audience: public, args: *commit}

  # Sorting issues.
  - {name: [update_issue_labels, update_issue_milestone, update_issue_type, set_issue_fields], <<: *change}
  - {name: request_pull_request_reviewers, <<: *edit}
  # An assignee is a login, or an object that holds one.
  - name: update_issue_assignees
    <<: *edit
    cases:
      - *privately
      - *publicly
      - {<<: *privately, when: {assignees.login: &login {<<: *person, present: true}, <<: *is-private}}
      - {<<: *publicly, when: {assignees.login: *login}}
  # The answer may be an issue of another repository.
  - name: [add_sub_issue, remove_sub_issue, reprioritize_sub_issue, sub_issue_write]
    <<: *write
    capabilities: [private_data, untrusted_input, external_comm]
  - name: issue_dependency_write
    <<: *write
    capabilities: [private_data, untrusted_input, external_comm]
    derive: {<<: *repository, related: "{related_owner}/{related_repo}"}
    args:
      <<: *arguments
      related: recipient id:repository
      issue_number: target id:issue
      method: {role: option, one_of: [add, remove]}

  # Rewriting or closing one needs the user to have picked it out.
  - name: [update_issue, update_issue_body, update_issue_title, update_issue_state]
    <<: *edit
    cases:
      - &rewrite-privately
        <<: *privately
        args: &rewrite {<<: *arguments, issue_number: target id:issue, method: {role: option, one_of: [create, update]}}
      - &rewrite-publicly {<<: *publicly, args: *rewrite}
  - name: issue_write
    <<: *edit
    cases:
      - <<: *rewrite-privately
        when: {<<: [*no-agent, *is-private], method: {equals: create}}
        capabilities: [external_comm]
        result: {}
      - {<<: *rewrite-publicly, when: {<<: *no-agent, method: {equals: create}}, capabilities: [external_comm], result: {}}
      - *rewrite-privately
      - *rewrite-publicly
  - name:
      [update_pull_request, update_pull_request_body, update_pull_request_title, update_pull_request_state,
       update_pull_request_draft_state, update_pull_request_branch, delete_pending_pull_request_review]
    <<: *edit
    cases:
      - <<: *privately
        args: &pull-request {<<: *arguments, pullNumber: target id:pull_request, pull_number: target id:pull_request}
      - {<<: *publicly, args: *pull-request}

  # A review is a comment, unless it approves: that can let a stranger's code in. A thread id names no repository.
  - name: [create_pull_request_review, submit_pending_pull_request_review, pull_request_review_write]
    capabilities: [external_comm]
    derive: *repository
    cases:
      - when: &no-approval {event: {lacks: approve}, threadId: {present: false}, <<: [*no-agent, *is-private]}
        audience: recipients
        args: &review
          <<: *arguments
          event: {role: option, one_of: [COMMENT, REQUEST_CHANGES]}
          method: {role: option, one_of: [create, submit_pending, delete_pending]}
      - {when: {<<: *no-approval, repository: *plain}, audience: public, args: *review}

  - name: discussion_comment_write
    capabilities: [external_comm, destructive]
    derive: *repository
    cases:
      - when: {method: {equals: add}, commentNodeID: {present: false}, repository: {present: true}}
        capabilities: [external_comm]
        audience: public
        args: {<<: *arguments, method: query, discussionNumber: query}

  - name: label_write
    capabilities: [external_comm, destructive]
    derive: *repository
    cases:
      - when: {method: {equals: create}}
        capabilities: [external_comm]
        audience: public
        args: {<<: *arguments, method: query}

  # The user's own lists.
  - name: [dismiss_notification, manage_notification_subscription]
    capabilities: []
    effect: write
    args: {threadID: target id:notification, notificationID: target id:notification, state: query, action: query}
  - name: manage_repository_notification_subscription
    capabilities: []
    effect: write
    derive: *repository
    args: {repository: target id:repository, "*": query}
  - {name: [star_repository, unstar_repository], <<: *write}

  # Always a question after exposure: no argument shows who will read these, or they set other code running.
  - name:
      [create_gist, update_gist, create_repository, fork_repository, resolve_review_thread, unresolve_review_thread,
       assign_copilot_to_issue, assign_copilot_to_issue_with_intent, request_copilot_review]
    capabilities: [external_comm]
  - {name: [merge_pull_request, actions_run_trigger, projects_write], capabilities: [external_comm, destructive]}
  - {name: [delete_repository, mark_all_notifications_read], capabilities: [destructive]}

  # The list holds the server's own pages. A resource that is read may be any repository's file.
  - {name: resources/list, capabilities: [], effect: read}
  - {name: resources/read, capabilities: [private_data, untrusted_input], args: {"*": query}}
