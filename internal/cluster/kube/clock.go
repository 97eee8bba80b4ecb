package kube

import (
	"context"
	"net/http"
	"time"
)

// Now returns the API server's time, rounded down to the second. The age of a
// Lease must not depend on the clock of the machine that asks.
func (c *Client) Now(ctx context.Context) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.core.Get().AbsPath("/version").URL().String(), nil)
	if err != nil {
		return time.Time{}, err
	}
	response, err := c.core.Client.Do(request)
	if err != nil {
		return time.Time{}, err
	}
	defer response.Body.Close()
	if now, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		return now, nil
	}
	return time.Now(), nil
}
