package guide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	maxPrompts     = 200 // Skills, and again commands.
	maxName        = 64
	maxDescription = 1024
)

// Prompt is a skill or a slash command. Its Text lacks the front matter.
type Prompt struct {
	Document
	Name, Description, ArgumentHint string
	userOnly                        bool
}

func newPrompt(doc Document, name string) (Prompt, map[string]string) {
	fields, body := frontMatter(doc.Text)
	doc.Text = body
	firstLine, _, _ := strings.Cut(body, "\n")
	return Prompt{
		Document:     doc,
		Name:         promptName(name),
		Description:  fmt.Sprintf("%.*s", maxDescription, cmp.Or(fields["description"], strings.Trim(firstLine, "# \t"))),
		ArgumentHint: fmt.Sprintf("%.*s", maxDescription, fields["argument-hint"]),
		userOnly:     slices.Contains([]string{"true", "yes"}, strings.ToLower(uncommented(fields["disable-model-invocation"]))),
	}, fields
}

// promptName makes a name that can be typed after a slash.
func promptName(name string) string {
	name = strings.Join(strings.Fields(strings.ToValidUTF8(strings.ToLower(name), "")), "-")
	return fmt.Sprintf("%.*s", maxName, name)
}

// add puts p among prompts, which are sorted by name, unless its name is taken.
func add(prompts []Prompt, p Prompt) []Prompt {
	i, taken := slices.BinarySearchFunc(prompts, p, func(a, b Prompt) int { return strings.Compare(a.Name, b.Name) })
	if taken {
		return prompts
	}
	return slices.Insert(prompts, i, p)
}

// Find returns the prompt of that name, in any letter case.
func Find(prompts []Prompt, name string) (Prompt, bool) {
	name = promptName(strings.TrimPrefix(name, "/"))
	i := slices.IndexFunc(prompts, func(p Prompt) bool { return p.Name == name })
	if i < 0 {
		return Prompt{}, false
	}
	return prompts[i], true
}

// frontMatter returns the fields between two leading "---" lines, each as one line
// of text, and what follows. Fields are read one by one because many files in use
// are not YAML as a whole: "argument-hint: [from] [to]" is common.
func frontMatter(text string) (fields map[string]string, body string) {
	lines := strings.Split(text, "\n")
	fence := func(line string) bool { return strings.TrimRight(line, " \t") == "---" }
	end := slices.IndexFunc(lines[1:], fence) + 1
	if !fence(lines[0]) || end == 0 {
		return nil, text
	}
	fields = map[string]string{}
	for header := lines[1:end]; len(header) > 0; {
		n := 1
		for n < len(header) && (header[n] == "" || header[n][0] == ' ' || header[n][0] == '\t') {
			n++
		}
		if key, value, ok := strings.Cut(strings.Join(header[:n], "\n"), ":"); ok {
			fields[strings.ReplaceAll(promptName(key), "_", "-")] = scalar(strings.TrimSpace(value))
		}
		header = header[n:]
	}
	return fields, strings.TrimSpace(strings.Join(lines[end+1:], "\n"))
}

// uncommented is for fields that are one word. In prose, a " #" more often starts a number than a comment.
func uncommented(value string) string {
	value, _, _ = strings.Cut(value, " #")
	return value
}

func scalar(value string) string {
	var decoded string
	if strings.IndexAny(value, `"'|>`) == 0 && yaml.Unmarshal([]byte(value), &decoded) == nil {
		value = decoded
	}
	return strings.Join(strings.Fields(value), " ")
}
