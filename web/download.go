package web

import (
	"fmt"
	"mime"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/web/auth"
)

// planPath returns the URL of a part of the plan that a page shows. A later edit does not change what the URL serves.
func planPath(d approval.Dossier, part string) string {
	return fmt.Sprintf("%s%s?plan=%d", approval.RequestPath(d.ID), part, d.ShownEntry)
}

// partPath returns the URL of a step's nth file or preview. Both count from 1 there.
func partPath(d approval.Dossier, step int, kind string, n int) string {
	return planPath(d, fmt.Sprintf("/steps/%d/%s/%d", step+1, kind, n+1))
}

// itemByNumber returns the item that a path parameter names, counting from 1.
func itemByNumber[T any](items []T, number string) (item T, _ error) {
	n, err := strconv.Atoi(number)
	if err != nil || n < 1 || n > len(items) {
		return item, echo.ErrNotFound
	}
	return items[n-1], nil
}

func (s site) planStep(c echo.Context, who *auth.Session) (approval.PlanStep, error) {
	d, err := s.inspect(c, who)
	if err != nil {
		return approval.PlanStep{}, err
	}
	return itemByNumber(d.Plan.Steps, c.Param("step"))
}

func (s site) downloadPlan(c echo.Context, who *auth.Session) error {
	d, err := s.inspect(c, who)
	if err != nil {
		return err
	}
	if d.Erasure != 0 {
		return echo.NewHTTPError(http.StatusGone, "The plan was erased.")
	}
	return download(c, "plan-"+d.ID+".json", d.PlanJSON)
}

func (s site) downloadFile(c echo.Context, who *auth.Session) error {
	step, err := s.planStep(c, who)
	if err != nil {
		return err
	}
	file, err := itemByNumber(step.Files, c.Param("n"))
	if err != nil {
		return err
	}
	return download(c, file.Name, file.Data)
}

func download(c echo.Context, name string, data []byte) error {
	setAttachmentHeaders(c, name)
	return c.Blob(http.StatusOK, "application/octet-stream", data)
}

// setAttachmentHeaders makes the reply a download, so that the browser never opens an agent's bytes as a
// page of this site.
func setAttachmentHeaders(c echo.Context, name string) {
	h := c.Response().Header()
	h.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": visibleText(name)}))
	h.Set("Content-Security-Policy", pagePolicy+"; sandbox allow-downloads")
}
