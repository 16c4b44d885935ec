package web

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/microcosm-cc/bluemonday"
	"golang.org/x/net/html"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

// A preview has two guards. The policy lets it run and load nothing. The filter removes what no
// policy covers, such as links, refreshes and DNS prefetches.
const previewPolicy = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"

var previewFilter = func() *bluemonday.Policy {
	p := bluemonday.NewPolicy()
	p.AllowUnsafe(true) // for <style>; <script> is not on the list
	p.AllowNoAttrs().OnElements(strings.Fields(`a abbr address article b big blockquote body br caption center cite code col colgroup
		dd del div dl dt em figcaption figure font footer h1 h2 h3 h4 h5 h6 header hr i img ins li main mark ol p pre q s section
		small span strike strong style sub sup table tbody td tfoot th thead tr tt u ul`)...)
	p.AllowAttrs(strings.Fields(`align alt bgcolor border cellpadding cellspacing class color colspan dir face height id lang
		rowspan size start style valign width`)...).Globally()
	p.AllowAttrs("src").OnElements("img")
	p.AllowDataURIImages()
	p.AllowElementsContent("noscript", "object", "noembed", "noframes") // which mail programs show
	return p
}()

func (s site) showPreview(c echo.Context, who *auth.Session) error {
	step, err := s.planStep(c, who)
	if err != nil {
		return err
	}
	block, err := itemByNumber(step.Blocks, c.Param("n"))
	if err != nil || block.Kind != approval.HTMLBlock {
		return echo.ErrNotFound
	}
	c.Response().Header().Set("Content-Security-Policy", previewPolicy)
	c.Response().Header().Set("X-Frame-Options", "SAMEORIGIN")
	const head = `<!doctype html><style>body{font:15px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}a{color:#00e;text-decoration:underline}</style>`
	return c.HTML(http.StatusOK, head+previewFilter.Sanitize(block.Text))
}

// linkedURLs lists where the tags and styles in some HTML lead, which its preview cannot show.
func linkedURLs(source string) (items []approval.Item) {
	kinds := map[string]string{"href": "link", "action": "form", "src": "loaded", "srcset": "loaded", "background": "loaded", "poster": "loaded"}
	seen := map[approval.Item]bool{}
	add := func(address, kind string) {
		item := approval.Item{Label: address, Value: kind}
		embedded := kind == "loaded" && strings.HasPrefix(address, "data:image/")
		if kind != "" && !embedded && !seen[item] {
			seen[item] = true
			items = append(items, item)
		}
	}
	for z := html.NewTokenizer(strings.NewReader(source)); z.Next() != html.ErrorToken; {
		for _, attr := range z.Token().Attr {
			add(attr.Val, kinds[attr.Key])
		}
	}
	for _, match := range styleURLPattern.FindAllStringSubmatch(html.UnescapeString(source), -1) {
		add(match[1], "loaded")
	}
	return items
}

var styleURLPattern = regexp.MustCompile(`(?i)(?:url\(\s*["']?|@import\s*["'])([^"')\s]+)`)
