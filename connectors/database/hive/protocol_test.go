package hive_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	hs "github.com/beltran/gohive/hiveserver"

	"github.com/rowmill/rowmill/connectors/database"
	"github.com/rowmill/rowmill/connectors/database/internal/dbtest"
	"github.com/rowmill/rowmill/connectors/database/route"
	"github.com/rowmill/rowmill/dataflow/driver"
)

const password = "h0ney/comb"

// mock is a HiveServer2 on which every statement succeeds and changes 7 rows. But "slow" runs until it is cancelled,
// and "expired" finds its session gone.
type mock struct {
	hs.TCLIService
	cancel    sync.Once
	cancelled chan struct{}
}

var fine, someHandle = &hs.TStatus{}, &hs.THandleIdentifier{GUID: []byte{1}, Secret: []byte{2}}

func (*mock) OpenSession(_ context.Context, r *hs.TOpenSessionReq) (*hs.TOpenSessionResp, error) {
	return &hs.TOpenSessionResp{Status: fine, ServerProtocolVersion: r.ClientProtocol, SessionHandle: &hs.TSessionHandle{SessionId: someHandle}}, nil
}

func (*mock) CloseSession(context.Context, *hs.TCloseSessionReq) (*hs.TCloseSessionResp, error) {
	return &hs.TCloseSessionResp{Status: fine}, nil
}

func (*mock) GetInfo(context.Context, *hs.TGetInfoReq) (*hs.TGetInfoResp, error) {
	return &hs.TGetInfoResp{Status: fine, InfoValue: &hs.TGetInfoValue{StringValue: new("Apache Hive")}}, nil
}

func (*mock) ExecuteStatement(_ context.Context, r *hs.TExecuteStatementReq) (*hs.TExecuteStatementResp, error) {
	if r.Statement == "expired" {
		return &hs.TExecuteStatementResp{Status: &hs.TStatus{StatusCode: hs.TStatusCode_ERROR_STATUS, ErrorMessage: new("Invalid SessionHandle: 1")}}, nil
	}
	id := &hs.THandleIdentifier{GUID: []byte(r.Statement), Secret: []byte{2}}
	return &hs.TExecuteStatementResp{Status: fine, OperationHandle: &hs.TOperationHandle{OperationId: id}}, nil
}

func (m *mock) GetOperationStatus(_ context.Context, r *hs.TGetOperationStatusReq) (*hs.TGetOperationStatusResp, error) {
	status := &hs.TGetOperationStatusResp{Status: fine, OperationState: new(hs.TOperationState_FINISHED_STATE), NumModifiedRows: new(int64(7))}
	if string(r.OperationHandle.OperationId.GUID) == "slow" {
		status.OperationState, status.ProgressUpdateResponse = new(hs.TOperationState_RUNNING_STATE), &hs.TProgressUpdateResp{ProgressedPercentage: 0.25}
	}
	return status, nil
}

func (m *mock) CancelOperation(context.Context, *hs.TCancelOperationReq) (*hs.TCancelOperationResp, error) {
	m.cancel.Do(func() { close(m.cancelled) })
	return &hs.TCancelOperationResp{Status: fine}, nil
}

func (*mock) CloseOperation(context.Context, *hs.TCloseOperationReq) (*hs.TCloseOperationResp, error) {
	return &hs.TCloseOperationResp{Status: fine}, nil
}

// answer reads one call and writes its answer.
func (m *mock) answer(in io.Reader, out io.Writer) bool {
	protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransport(in, out), nil)
	ok, _ := hs.NewTCLIServiceProcessor(m).Process(context.Background(), protocol, protocol)
	return ok
}

func (m *mock) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if user, given, _ := r.BasicAuth(); user != "bee" || given != password || r.URL.Path != "/gate/hive" {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	m.answer(r.Body, w)
}

func readFrame(in io.Reader, skip int) []byte {
	head := make([]byte, skip+4)
	if _, err := io.ReadFull(in, head); err != nil {
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(in, int64(binary.BigEndian.Uint32(head[skip:]))))
	return body
}

func (m *mock) serveSASL(conn net.Conn) {
	if string(readFrame(conn, 1)) != "PLAIN" {
		return
	}
	if !strings.HasSuffix(string(readFrame(conn, 1)), "\x00bee\x00"+password) {
		_, _ = conn.Write([]byte("\x03\x00\x00\x00\x02no"))
		return
	}
	_, err := conn.Write([]byte{5, 0, 0, 0, 0})
	for out := new(bytes.Buffer); err == nil && m.answer(bytes.NewReader(readFrame(conn, 0)), out); out.Reset() {
		_, err = conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(out.Len())), out.Bytes()...))
	}
}

func (m *mock) serveBare(conn net.Conn) {
	for open := true; open; {
		open = m.answer(conn, conn)
	}
}

func listen(t *testing.T, secure *tls.Config, serve func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if secure != nil {
				conn = tls.Server(conn, secure)
			}
			go func() { serve(conn); conn.Close() }()
		}
	}()
	return listener.Addr().String()
}

func TestTransports(t *testing.T) {
	for _, way := range []string{"sasl", "nosasl", "tls", "http", "https"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			m := &mock{cancelled: make(chan struct{})}
			plain, secure, ca := httptest.NewServer(m), httptest.NewTLSServer(m), filepath.Join(t.TempDir(), "ca.pem")
			t.Cleanup(plain.Close)
			t.Cleanup(secure.Close)
			must(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600))
			url := "hive://bee:h0ney%2Fcomb@" + map[string]string{
				"sasl":   listen(t, nil, m.serveSASL) + "?auth=ldap",
				"nosasl": listen(t, nil, m.serveBare) + "?auth=nosasl",
				"tls":    listen(t, secure.TLS, m.serveSASL) + "?tls=true&ca=" + ca,
				"http":   plain.Listener.Addr().String() + "?transport=http&http_path=gate/hive",
				"https":  secure.Listener.Addr().String() + "?transport=http&http_path=gate/hive&tls=true&ca=" + ca,
			}[way]
			interrupts(t, open(t, url), m)
			if way != "nosasl" {
				err := database.Open(t.Context(), strings.Replace(url, "h0ney", "wr0ng", 1)).Err()
				if err == nil || strings.Contains(err.Error(), "wr0ng") || !strings.Contains(err.Error(), "refused the login of bee") && !strings.Contains(err.Error(), "401") {
					t.Errorf("a wrong password gives %v", err)
				}
			}
			if untrusting, _, secured := strings.Cut(url, "&ca="); secured {
				dbtest.ExpectError(t, database.Open(t.Context(), untrusting).Err(), "certificate")
			}
		})
	}
}

func interrupts(t *testing.T, db *database.DB, m *mock) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var shares []float64
	ctx = driver.WithSettings(ctx, func(s *driver.Settings) {
		s.Progress = func(p driver.Progress) { shares = append(shares, p.Share); stop() }
	})
	if _, err := db.Exec(ctx, "slow"); !errors.Is(err, context.Canceled) || errors.Is(err, route.ErrLost) || shares[0] != 0.25 {
		t.Errorf("got %v after the progress %v", err, shares)
	}
	select {
	case <-m.cancelled:
	default:
		t.Error("the server was not told to cancel")
	}
	if _, err := db.Exec(t.Context(), "expired"); !errors.Is(err, route.ErrLost) {
		t.Errorf("an expired session gives %v", err)
	}
	if changed, err := db.Exec(t.Context(), "insert"); changed != 7 || err != nil {
		t.Errorf("after reconnecting: %d rows and %v", changed, err)
	}
}

func TestBadAddresses(t *testing.T) {
	hangsUp := listen(t, nil, func(net.Conn) {})
	for rest, want := range map[string]string{
		"":                       "SASL login",
		"?ssl=true":              `"ssl" is no option`,
		"?auth=magic":            "plain, ldap, nosasl, kerberos",
		"?auth=ldap":             "needs a user and a password",
		"?ca=absent.pem":         "absent.pem",
		"/db;transportMode=http": "not like hive://",
	} {
		dbtest.ExpectError(t, database.Open(t.Context(), "hive://"+hangsUp+rest).Err(), want)
	}
}
