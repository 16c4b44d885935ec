package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"
)

// modTime is every file's time, and the first that zip can hold.
var modTime = time.Date(1980, 1, 1, 12, 0, 0, 0, time.UTC)

type file struct {
	name string
	mode fs.FileMode
	data []byte
}

// readFiles reads the program and the manual, and names them as inside the folder top.
func readFiles(top, program string) (files []file, _ error) {
	add := func(name, source string, mode fs.FileMode) error {
		data, err := os.ReadFile(source)
		files = append(files, file{path.Join(top, name), mode, data})
		return err
	}
	err := errors.Join(add(filepath.Base(program), program, 0o755), add("README.md", "README.md", 0o644),
		fs.WalkDir(os.DirFS("."), "docs", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			return add(name, name, 0o644)
		}))
	return files, err
}

func packTar(files []file) ([]byte, error) {
	var buf bytes.Buffer
	compressed := gzip.NewWriter(&buf)
	w := tar.NewWriter(compressed)
	for _, f := range files {
		if err := w.WriteHeader(&tar.Header{Name: f.name, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: modTime}); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(w.Close(), compressed.Close())
	return buf.Bytes(), err
}

func packZip(files []file) ([]byte, error) {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: modTime}
		header.SetMode(f.mode)
		entry, err := w.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return buf.Bytes(), err
}
