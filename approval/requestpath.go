package approval

// RequestPath returns the path of a request's page. After the server's URL, it is the link that agents and notifications give.
func RequestPath(id string) string { return "/r/" + id }

// BatchPath returns the path of a batch's page.
func BatchPath(id string) string { return "/b/" + id }
