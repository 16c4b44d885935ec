package main

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

type tlsConfig struct {
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
}

// rereadAfter keeps a flood of handshakes from being a flood of reads.
const rereadAfter = time.Second

// certificate follows its files, so that a renewal needs no restart.
type certificate struct {
	tlsConfig
	logger *slog.Logger

	mu      sync.Mutex
	pair    tls.Certificate
	read    time.Time
	problem string // that was logged last
}

// certificate returns nil without tls in the config.
func (c *config) certificate() (_ *certificate, remarks []string) {
	if c.TLS == nil {
		return nil, nil
	}
	cert, files := &certificate{tlsConfig: *c.TLS}, keyPath{"tls"}
	for _, file := range []*string{&cert.CertFile, &cert.KeyFile} {
		if !filepath.IsAbs(*file) {
			*file = filepath.Join(filepath.Dir(c.file), *file)
		}
	}
	var err error
	if cert.pair, err = tls.LoadX509KeyPair(cert.CertFile, cert.KeyFile); err != nil {
		c.doc.wrong(files, "expected a certificate chain and its key, as PEM files that this user can read: %v", err)
		return nil, nil
	}
	// A proxy in front may expect another name, and a renewal may be on its way, so neither stops the start.
	if err := cert.pair.Leaf.VerifyHostname(c.url.Hostname()); err != nil {
		remarks = append(remarks, fmt.Sprintf("Browsers will refuse the certificate: %v.", err))
	}
	if end := cert.pair.Leaf.NotAfter; time.Now().After(end) {
		remarks = append(remarks, fmt.Sprintf("The certificate expired on %s.", end.Format(time.DateOnly)))
	}
	return cert, remarks
}

// current keeps the last good pair while the files are missing, or only one of them is renewed.
func (c *certificate) current() *tls.Certificate {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) >= rereadAfter {
		pair, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
		switch c.read = time.Now(); {
		case err == nil:
			if !slices.EqualFunc(pair.Certificate, c.pair.Certificate, slices.Equal) {
				c.logger.Info("using a new certificate", "expires", pair.Leaf.NotAfter)
			}
			c.pair, c.problem = pair, ""
		case err.Error() != c.problem:
			c.problem = err.Error()
			c.logger.Warn("cannot use the certificate's files, so the last good certificate stays", "error", err)
		}
	}
	return new(c.pair)
}

func (c *certificate) expiry() time.Time { return c.current().Leaf.NotAfter }

// secure returns the listener as it is if there is no certificate.
func (c *certificate) secure(listener net.Listener, logger *slog.Logger) net.Listener {
	if c == nil {
		return listener
	}
	c.logger = logger
	return tls.NewListener(listener, &tls.Config{
		NextProtos:     []string{"h2", "http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return c.current(), nil },
	})
}
