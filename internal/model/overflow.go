package model

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// overflowWords covers Anthropic, OpenAI, Gemini, OpenRouter, vLLM, llama.cpp,
// LM Studio, Bedrock, xAI, Groq, Mistral, Moonshot and TGI.
var overflowWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:prompt|input) (?:is )?too long|context_length_exceeded|context_window_exceeded|exceed_context_size|` +
		`maximum (?:context|prompt|model) length|exceed\w* (?:the |model |model's |available |max |maximum )*(?:context|token limit)|` +
		`input token count.*exceeds|(?:greater|longer) than the (?:model's )?context length|context length of only|` +
		`reduce the length of the messages|max_new_tokens. must be <=`)
})

var windowSize = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`tokens > (\d+) maximum|\d \+ \d+ > (\d+)|(?:context|prompt|model) length (?:is|of) (?:only )?(\d+)|` +
		`"n_ctx": ?(\d+)|context size \((\d+)|tokens allowed \(?(\d+)|token limit: (\d+)|(\d+) maximum context length`)
})

var inputSize = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\d+) \+ \d+ > \d|\((\d+) (?:in the messages|of text input)|request has (\d+) input tokens`)
})

// WindowAdvice says how to get a larger window than the model id has.
func WindowAdvice(id string) string {
	if strings.HasPrefix(id, ollamaName+"/") {
		return "restart Ollama with OLLAMA_CONTEXT_LENGTH=64000 or more"
	}
	return "choose a model with a larger window"
}

func isOverflow(body string) bool { return overflowWords().MatchString(body) }

// overflowSizes reads the window from an overflow error, and the input's size
// if the error counts the output limit too. Either is 0 if it is not stated.
func overflowSizes(body string) (window, input int) {
	body = strings.ReplaceAll(body, `\u003e`, ">")
	number := func(re *regexp.Regexp) int {
		match := re.FindStringSubmatch(body)
		if match == nil {
			return 0
		}
		n, _ := strconv.Atoi(strings.Join(match[1:], ""))
		return n
	}
	return number(windowSize()), number(inputSize())
}
