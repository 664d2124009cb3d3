package builder

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/smtp"
	"net/url"
	"time"
)

// sendMail sends plain text, over TLS if the server offers it. A password goes only over TLS or to this machine.
func sendMail(ctx context.Context, server, to, subject, text string) error {
	address, err := url.Parse(server)
	if err != nil || address.Scheme != "smtp" {
		return errors.New("mail needs a server: start with --smtp smtp://HOST:PORT")
	}
	from := cmp.Or(address.Query().Get("from"), "cubist@localhost")
	var message bytes.Buffer
	fmt.Fprintf(&message, "From: %s\r\nTo: %s\r\nSubject: %s\r\nDate: %s\r\n", from, to, mime.QEncoding.Encode("utf-8", subject), time.Now().Format(time.RFC1123Z))
	message.WriteString("MIME-Version: 1.0\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n")
	body := quotedprintable.NewWriter(&message)
	_, _ = body.Write([]byte(text + "\n"))
	_ = body.Close()
	if err := handOver(ctx, address, from, to, message.Bytes()); err != nil {
		return fmt.Errorf("mail server %s: %w", address.Host, cmp.Or(ctx.Err(), err))
	}
	return nil
}

// handOver does the work of smtp.SendMail, which cannot be stopped. The client refuses an address with a line break.
func handOver(ctx context.Context, server *url.URL, from, to string, message []byte) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "25")))
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	client, err := smtp.NewClient(conn, server.Hostname())
	if err != nil {
		return err
	}
	if offered, _ := client.Extension("STARTTLS"); offered {
		if err := client.StartTLS(&tls.Config{ServerName: server.Hostname()}); err != nil {
			return err
		}
	}
	if password, given := server.User.Password(); given {
		if err := client.Auth(smtp.PlainAuth("", server.User.Username(), password, server.Hostname())); err != nil {
			return err
		}
	}
	if err := client.Mail(from); err != nil {
		return err
	}
	if err := client.Rcpt(to); err != nil {
		return err
	}
	data, err := client.Data()
	if err != nil {
		return err
	}
	_, err = data.Write(message)
	if err := cmp.Or(err, data.Close()); err != nil {
		return err
	}
	_ = client.Quit() // the message has been taken, and must not be sent again
	return nil
}
