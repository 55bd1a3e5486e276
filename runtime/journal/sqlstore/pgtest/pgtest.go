//go:build unix

// Package pgtest runs a real PostgreSQL server on loopback for a test.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

// Server is a PostgreSQL server with data of its own. Stop, Crash and Restart
// are for the goroutine of the test that started it.
type Server struct {
	t        testing.TB
	bin, dir string
	port     int
	password string
	// account is nil unless the test runs as root, which PostgreSQL refuses.
	account *syscall.Credential
	process *os.Process
	exited  chan struct{}
}

// Start starts a server that is stopped and removed when the test ends. Each
// setting has the form name=value. The test fails if PostgreSQL is not installed.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	// The folders of t.TempDir are closed to the account that the server may need.
	dir, err := os.MkdirTemp("", "pgtest")
	require.NoError(t, err)
	s := &Server{t: t, bin: findPrograms(t), dir: dir, port: freePort(t), password: rand.Text()}
	t.Cleanup(func() {
		s.Crash()
		require.NoError(t, os.RemoveAll(dir))
	})
	if os.Geteuid() == 0 {
		s.account = nobody(t)
		require.NoError(t, os.Chown(dir, int(s.account.Uid), int(s.account.Gid)))
	}
	s.initialize(settings)
	s.Restart()
	return s
}

// URL is the address of the server's default database, with its password.
func (s *Server) URL() string { return s.url("postgres") }

// NewDatabase creates an empty database and returns its address.
func (s *Server) NewDatabase(t testing.TB) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	require.NoError(t, s.exec(t.Context(), "CREATE DATABASE "+name))
	return s.url(name)
}

// Stop shuts the server down cleanly, if it is running.
func (s *Server) Stop() { s.signal(syscall.SIGINT) }

// Crash ends the server at once, so that it must recover from its log.
func (s *Server) Crash() { s.signal(syscall.SIGQUIT) }

// Restart stops the server if it is running, and starts it on the same port with
// the same data. It returns once the server takes connections.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	var log strings.Builder
	cmd := s.command("postgres", "-D", "data")
	cmd.Stderr = &log
	require.NoError(s.t, cmd.Start())
	s.process, s.exited = cmd.Process, make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(s.exited)
	}()

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for err := s.exec(ctx, ""); err != nil; err = s.exec(ctx, "") {
		select {
		case <-s.exited:
			s.t.Fatalf("PostgreSQL exited:\n%s", &log)
		case <-ctx.Done():
			s.t.Fatalf("PostgreSQL did not start: %v", err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (s *Server) signal(signal os.Signal) {
	if s.process != nil {
		_ = s.process.Signal(signal) // It may have exited already.
		<-s.exited
		s.process = nil
	}
}

func (s *Server) initialize(settings []string) {
	s.t.Helper()
	// The folder is private, and the server's account must be able to read the file.
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, "password"), []byte(s.password), 0o644))
	out, err := s.command("initdb", "--pgdata=data", "--username=postgres", "--pwfile=password",
		"--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync").CombinedOutput()
	require.NoError(s.t, err, "initdb: %s", out)

	settings = append([]string{
		"listen_addresses='127.0.0.1'", "unix_socket_directories=''", "port=" + strconv.Itoa(s.port),
	}, settings...)
	file := filepath.Join(s.dir, "data", "postgresql.auto.conf")
	require.NoError(s.t, os.WriteFile(file, []byte(strings.Join(settings, "\n")+"\n"), 0o600))
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), filepath.Join(s.bin, program), args...)
	cmd.Dir = s.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.account}
	return cmd
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/%s?sslmode=disable", s.password, s.port, database)
}

func (s *Server) exec(ctx context.Context, sql string) error {
	conn, err := pgconn.Connect(ctx, s.URL())
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	return conn.Exec(ctx, sql).Close()
}

// findPrograms returns the folder that holds initdb and postgres.
func findPrograms(t testing.TB) string {
	t.Helper()
	if initdb, err := exec.LookPath("initdb"); err == nil {
		initdb, err = filepath.EvalSymlinks(initdb)
		require.NoError(t, err)
		return filepath.Dir(initdb)
	}
	out, err := exec.CommandContext(t.Context(), "pg_config", "--bindir").Output()
	require.NoError(t, err, "install the PostgreSQL server, and put initdb or pg_config on the PATH")
	return strings.TrimSpace(string(out))
}

func nobody(t testing.TB) *syscall.Credential {
	t.Helper()
	account, err := user.Lookup("nobody")
	require.NoError(t, err)
	var credential syscall.Credential
	_, err = fmt.Sscan(account.Uid+" "+account.Gid, &credential.Uid, &credential.Gid)
	require.NoError(t, err)
	return &credential
}

func freePort(t testing.TB) int {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().(*net.TCPAddr).Port
}
