// Package docs holds the manual to the program: its links, its quoted code and its commands.
package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../../.."

// filesWith has the content of the files that have one of some endings, by their paths.
func filesWith(t *testing.T, folder string, endings ...string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(filepath.Join(root, folder), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case slices.Contains([]string{".git", "bin", "results", "node_modules", "testdata", "third_party", "target"}, entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case slices.Contains(endings, filepath.Ext(path)) && !entry.IsDir():
			content, err := os.ReadFile(path)
			files[path] = string(content)
			return err
		}
		return nil
	}))
	require.NotEmpty(t, files)
	return files
}

// anchorsOf spells a page's headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}

func TestEveryLinkLeadsSomewhereAndEveryPageHasOne(t *testing.T) {
	pages, linked := filesWith(t, ".", ".md"), map[string]bool{filepath.Join(root, "README.md"): true}
	for path, page := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(page, -1) {
			to := path
			if link[1] != "" {
				to = filepath.Join(filepath.Dir(path), link[1])
				linked[to] = true
			}
			_, err := os.Stat(to)
			assert.NoError(t, err, path)
			assert.True(t, link[2] == "" || slices.Contains(anchorsOf(pages[to]), link[2]), "%s links to %s#%s", path, to, link[2])
		}
	}
	for path := range filesWith(t, "docs", ".md") {
		assert.True(t, linked[path], "nothing links to %s", path)
	}
}

func TestThePagesThatTheSourceNamesAreThere(t *testing.T) {
	for path, source := range filesWith(t, ".", "", ".go", ".java", ".js", ".py", ".sh", ".yaml", ".yml") {
		for _, page := range regexp.MustCompile(`\bdocs/[a-z/-]+\.md`).FindAllString(source, -1) {
			assert.FileExists(t, filepath.Join(root, page), path)
		}
	}
}
