package provision

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// scp is the sending end of the scp protocol. The receiver answers each step with a zero, or with a line that says what failed.
type scp struct {
	to   io.Writer
	from *bufio.Reader
}

// upload runs a command that ends in a receiving scp, with the destination as its last word.
func (m *machine) upload(command func(destination string) string, destination string, send func(scp) error) error {
	word, err := m.word(destination)
	if err != nil {
		return err
	}
	session, err := m.client.NewSession()
	if err != nil {
		return err
	}
	defer session.Close()
	var stderr bytes.Buffer
	session.Stderr = &stderr
	stdin, inErr := session.StdinPipe()
	stdout, outErr := session.StdoutPipe()
	if err := errors.Join(inErr, outErr, session.Start(command(word))); err != nil {
		return err
	}
	s := scp{stdin, bufio.NewReader(stdout)}
	err = s.confirm()
	if err == nil {
		err = send(s)
	}
	stdin.Close()
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := cmp.Or(session.Wait(), err); err != nil {
		return fmt.Errorf("scp, which the machine must have, failed: %w: %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil
}

func receive(destination string) string { return "scp -rt " + destination }

// uploadText writes a file. The mode holds where the file is new.
func (m *machine) uploadText(destination string, mode os.FileMode, content string) error {
	return m.upload(receive, destination, func(s scp) error {
		return s.file(path.Base(strings.ReplaceAll(destination, `\`, "/")), mode, int64(len(content)), strings.NewReader(content))
	})
}

func (s scp) confirm() error {
	code, err := s.from.ReadByte()
	if err != nil || code == 0 {
		return err
	}
	line, _ := s.from.ReadString('\n')
	if code > 2 {
		return fmt.Errorf("the remote shell printed %q before scp began; its start-up files must print nothing", string(code)+line)
	}
	return errors.New(strings.TrimSpace(line))
}

func (s scp) step(text string) error {
	if _, err := io.WriteString(s.to, text); err != nil {
		return err
	}
	return s.confirm()
}

func (s scp) begin(kind rune, mode os.FileMode, size int64, name string) error {
	if strings.Contains(name, "\n") {
		return fmt.Errorf("scp cannot send the name %q", name)
	}
	return s.step(fmt.Sprintf("%c%04o %d %s\n", kind, mode, size, name))
}

func (s scp) file(name string, mode os.FileMode, size int64, content io.Reader) error {
	if err := s.begin('C', mode, size, name); err != nil {
		return err
	}
	if _, err := io.CopyN(s.to, content, size); err != nil {
		return err
	}
	return s.step("\x00")
}

// tree sends a local file or folder. It follows links and, like the reference tools, does not keep modes.
func (s scp) tree(local string) error {
	info, err := os.Stat(local)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		if err := s.begin('D', 0o755, 0, filepath.Base(local)); err != nil {
			return err
		}
		if err := s.contents(local); err != nil {
			return err
		}
		return s.step("E\n")
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a folder", local)
	}
	content, err := os.Open(local)
	if err != nil {
		return err
	}
	defer content.Close()
	return s.file(filepath.Base(local), 0o644, info.Size(), content)
}

func (s scp) contents(folder string) error {
	entries, err := os.ReadDir(folder)
	for i := 0; err == nil && i < len(entries); i++ {
		err = s.tree(folder + string(filepath.Separator) + entries[i].Name()) // not cleaned: "link/.." need not be "."
	}
	return err
}
