package web_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rowmill/rowmill/connectors/files"
	"github.com/rowmill/rowmill/connectors/web"
	"github.com/rowmill/rowmill/dataflow"
)

var ctx = context.Background()

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func want(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("got %v, want %s", got, part)
		}
	}
}

func TestBodiesAreBuiltFromValues(t *testing.T) {
	type inner struct {
		Deep float64 `json:"deep"`
	}
	type order struct {
		inner
		IDs    []int64   `json:"ids"`
		None   []string  `json:"none"`
		Left   []string  `json:"left,omitempty"`
		Hidden int       `json:"-"`
		At     time.Time `json:"at"`
		Rows   *dataflow.Frame
	}
	rows := dataflow.FromRows("s string, d decimal(20,2)", []any{`"<é>`, "12345678901234567.89"})
	echo := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s %s", r.Header.Get("Content-Type"), r.URL.RawQuery, body)
	})
	body := order{inner: inner{math.NaN()}, IDs: []int64{math.MaxInt64}, Left: []string{}, At: time.Date(2013, 1, 31, 5, 0, 0, 0, time.UTC), Rows: rows}
	want(t, web.Post(ctx, echo+"?a=1", map[string]any{"o": body, "e": rows.Limit(0), "n": nil}, web.Query("q", "x&y=z")).Text(),
		`application/json a=1&q=x%26y%3Dz {"e":[],"n":null,"o":{"deep":null,"ids":[9223372036854775807],"none":[],`+
			`"at":"2013-01-31T05:00:00Z","Rows":[{"s":"\"<é>","d":12345678901234567.89}]}}`)
	err := rows.EachRow(ctx, func(row *dataflow.Row) error {
		text, err := web.JSON(ctx, []any{row})
		want(t, string(text), `[{"s":"\"<é>","d":12345678901234567.89}]`)
		return err
	})
	loop := map[string]any{}
	loop["self"] = loop
	want(t, fmt.Sprint(err, web.Post(ctx, echo, loop).Err()), "<nil>", "nested more than")
}

func TestPagesBecomeOneFrame(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.URL.Query().Get("n"))
		items := []string{`{"id":9007199254740993,"a":{"b":1}}`, `{"id":2,"a":{"b":1.5},"late":"x"}`, ""}[n]
		next := "null"
		if n == 0 {
			w.Header().Set("Link", `<?n=9>; rel=prev; title="a, rel=next", <?n=1>; rel="next"`)
			next = `{"url":"/?n=1","cursor":1}`
		}
		fmt.Fprintf(w, `{"data":{"items":[%s]},"next":%s,"same":"?n=0"}`, items, next)
	})
	for _, paging := range []web.Option{
		web.PagesByLink(), web.PagesByURL("next.url"), web.PagesByCursor("n", "next.cursor"),
		web.PagesByNumber("n", "data.items"), web.PagesByOffset("n", "data.items"),
	} {
		var out strings.Builder
		_, err := files.WriteTo(ctx, &out, web.Get(ctx, api, web.Query("n", 0), paging).Frame(ctx, "data.items"))
		want(t, fmt.Sprint(out.String(), err), "id,a.b,late\n9007199254740993,1.0,\n2,1.5,x\n<nil>")
	}
	want(t, web.Get(ctx, api, web.PagesByURL("same")).Err(), "do not end")
	want(t, web.Get(ctx, api, web.PagesByNumber("n", "items")).Err(), `no array at "items"`)
}

func TestOnlyIdempotentRequestsAreRepeated(t *testing.T) {
	var calls atomic.Int64
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1)%3 != 0 {
			w.Header().Set("Retry-After", r.URL.Query().Get("after"))
			http.Error(w, "slow down", http.StatusTooManyRequests)
		}
	})
	want(t, fmt.Sprint(web.Get(ctx, api, web.Query("after", 0)).Status(), calls.Load()), "200 3")
	want(t, fmt.Sprint(web.Post(ctx, api, 1, web.Query("after", 0)).Err(), calls.Load()), "429 Too Many Requests", "slow down 4")
	want(t, web.Get(ctx, api, web.Query("after", 86400)).Err(), "Retry-After: 86400")
}

func TestTimeout(t *testing.T) {
	stalls := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	want(t, web.Get(ctx, stalls, web.Timeout(50*time.Millisecond)).Err(), "no whole reply within 50ms")
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	headers := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "[%s|%s|%s]", r.Header.Get("Authorization"), r.Header.Get("X-Thing"), r.Referer())
	}
	other := serve(t, headers)
	home := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/v1/away":
			http.Redirect(w, r, other, http.StatusFound)
		case "/v1/moved":
			http.Redirect(w, r, "/v1/here", http.StatusFound)
		case "/v1/paged":
			w.Header().Set("Link", "<"+other+">; rel=next")
		case "/v1/denied":
			w.WriteHeader(http.StatusForbidden)
			fallthrough
		default:
			headers(w, r)
		}
	})
	profiles := filepath.Join(t.TempDir(), "profiles.toml")
	text := fmt.Sprintf("version = 1\n[profiles.shop]\nurl = '%s/v1'\nuser = 'u'\npassword = { env = 'PW' }\nheaders.X-Thing = { env = 'TOKEN', prefix = 'Key ' }\n", home)
	if err := os.WriteFile(profiles, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ROWMILL_PROFILES", profiles)
	t.Setenv("PW", "pass")
	t.Setenv("TOKEN", "s3cret")
	shop := web.Open(ctx, "shop")
	want(t, shop.Get(ctx, "moved").Text(), "[Basic dTpwYXNz|Key s3cret|]")
	want(t, shop.Get(ctx, "moved"), "[***|Key ***|]")
	want(t, shop.Get(ctx, "away?key=1"), "[||]")
	want(t, shop.Get(ctx, "paged", web.PagesByLink()).Text(), "[||]")
	want(t, shop.Get(ctx, other).Err(), "must lie under")
	want(t, shop.Get(ctx, "denied?api_key=k").Err(), "/v1/denied: 403 Forbidden: [***|Key ***|]")
}

func TestNumberedPagesAreNeitherSkippedNorRepeated(t *testing.T) {
	from := func(first int) string {
		return serve(t, func(w http.ResponseWriter, r *http.Request) {
			n, err := strconv.Atoi(r.URL.Query().Get("page"))
			if err != nil {
				n = first
			}
			fmt.Fprint(w, []string{"[1]", "[2]", "[3]", "[]"}[n-first])
		})
	}
	pages := web.PagesByNumber("page", "")
	want(t, "<"+web.Get(ctx, from(1), pages).Text(), "<[1]\n[2]\n[3]\n[]")
	want(t, "<"+web.Get(ctx, from(0), pages, web.Query("page", 0)).Text(), "<[1]\n[2]\n[3]\n[]")
	want(t, web.Get(ctx, from(0), pages).Err(), "not number 1")
	want(t, web.Get(ctx, from(1), web.PagesByNumber("pgae", "")).Err(), "same records")
	want(t, web.Get(ctx, from(1), web.PagesByOffset("skip", "")).Err(), "same records")
}

func TestARedirectDoesNotSwallowAPost(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if status, err := strconv.Atoi(r.URL.Query().Get("status")); err == nil {
			http.Redirect(w, r, r.URL.Query().Get("to"), status)
			return
		}
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s[%s]", r.Method, body)
	})
	post := func(status int, to string) *web.Reply {
		return web.Post(ctx, api+"/orders", 7, web.Query("status", status), web.Query("to", to))
	}
	want(t, post(301, "/v2/orders").Err(), "has moved", "/v2/orders")
	want(t, post(302, "/orders/").Err(), "has moved")
	want(t, post(302, "/orders/1").Text(), "GET[]")
	want(t, post(303, "/orders/1").Text(), "GET[]")
	want(t, post(308, "/v2/orders").Text(), "POST[7]")
}
