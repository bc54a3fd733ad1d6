package hive

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/hiveserver"
)

const (
	loginTime = 30 * time.Second
	// maxMessage is the most bytes in one answer of the server.
	maxMessage = 1 << 30
)

// link carries Thrift calls to the server. A session is not bound to one, so a second link can cancel its work.
type link struct {
	*hiveserver.TCLIServiceClient
	// cut closes the link, and ends any call that waits on it.
	cut func()
}

func (a *address) dial(ctx context.Context) (*link, error) {
	open := a.dialSocket
	if a.httpPath != "" {
		open = a.dialHTTP
	}
	calls, cut, err := open(ctx)
	if err != nil {
		return nil, err
	}
	protocol := thrift.NewTBinaryProtocolConf(calls, &thrift.TConfiguration{MaxMessageSize: maxMessage})
	return &link{hiveserver.NewTCLIServiceClient(thrift.NewTStandardClient(protocol, protocol)), cut}, nil
}

// transport gathers a request, and gives it to send, which returns where the answer is read.
type transport struct {
	io.Reader
	request bytes.Buffer
	send    func(request []byte) (io.Reader, error)
}

func (t *transport) Write(p []byte) (int, error) { return t.request.Write(p) }
func (t *transport) RemainingBytes() uint64      { return maxMessage }
func (t *transport) Open() error                 { return nil }
func (t *transport) IsOpen() bool                { return true }
func (t *transport) Close() error                { return nil }

func (t *transport) Flush(context.Context) (err error) {
	defer t.request.Reset()
	t.Reader, err = t.send(t.request.Bytes())
	return err
}

func (a *address) dialSocket(ctx context.Context) (*transport, func(), error) {
	ctx, cancel := context.WithTimeout(ctx, loginTime)
	defer cancel()
	dial := new(net.Dialer).DialContext
	if a.tls != nil {
		dial = (&tls.Dialer{Config: a.tls}).DialContext
	}
	socket, err := dial(ctx, "tcp", a.hostPort)
	if err != nil {
		return nil, nil, err
	}
	cut, answers := func() { socket.Close() }, bufio.NewReaderSize(socket, 64<<10)
	if a.auth == "nosasl" {
		return &transport{send: func(request []byte) (io.Reader, error) {
			_, err := socket.Write(request)
			return answers, err
		}}, cut, nil
	}
	stop := context.AfterFunc(ctx, cut)
	frames, err := a.logIn(socket, answers)
	if !stop() {
		err = fmt.Errorf("logging in: %w", ctx.Err())
	}
	if err != nil {
		cut()
		return nil, nil, err
	}
	return &transport{send: frames.send}, cut, nil
}

func (a *address) dialHTTP(ctx context.Context) (*transport, func(), error) {
	endpoint := "http://" + a.hostPort + a.httpPath
	if a.tls != nil {
		endpoint = "https://" + a.hostPort + a.httpPath
	}
	cookies, err := cookiejar.New(nil) // the server's cookie spares it a login for each call
	if err != nil {
		return nil, nil, err
	}
	client := &http.Client{
		Jar: cookies, Transport: &http.Transport{TLSClientConfig: a.tls, Proxy: http.ProxyFromEnvironment},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	send := func(body []byte) (io.Reader, error) {
		request, err := http.NewRequestWithContext(life, http.MethodPost, endpoint, bytes.NewReader(body))
		if err == nil {
			err = a.authorise(request)
		}
		if err != nil {
			return nil, err
		}
		request.Header.Set("Content-Type", "application/x-thrift")
		request.Header.Set("X-XSRF-HEADER", "true")
		response, err := client.Do(request)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return nil, fmt.Errorf("%s answers %s", endpoint, response.Status)
		}
		answer, err := io.ReadAll(io.LimitReader(response.Body, maxMessage))
		return bytes.NewReader(answer), err
	}
	return &transport{send: send}, func() { end(); client.CloseIdleConnections() }, nil
}

func (a *address) authorise(request *http.Request) error {
	if a.auth != "kerberos" {
		request.SetBasicAuth(a.User, a.secret())
		return nil
	}
	client, _, err := a.mechanism()
	if err != nil {
		return err
	}
	defer client.Dispose()
	token, err := client.Start()
	request.Header.Set("Authorization", "Negotiate "+base64.StdEncoding.EncodeToString(token))
	return err
}
