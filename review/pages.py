from workflow.pages import Tab

TAB = Tab("Review", "review:task", lambda access: access.sees_hidden)
