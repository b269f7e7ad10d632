/* Tokenizers, and a generator that streams a language model's reply inside your frame (docs/guides/text.md).
 *
 * This is a library of its own, tensorpass::text. The rules at the top of tensorpass.h hold here too. Its handles are
 * pointers, which must not be used once they have been destroyed.
 */
#ifndef TENSORPASS_TEXT_H
#define TENSORPASS_TEXT_H

#include "tensorpass.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Tokenizers ----
 * These functions make no GL call. Any number of threads may use one tokenizer at once. */

typedef struct tp_tokenizer tp_tokenizer;

/* Where to find a tokenizer.json. The first of the three sources that is set is used. */
typedef struct tp_tokenizer_desc {
    uint32_t size;
    const char* path;
    const void* data;
    size_t data_size;
    tp_model model; /* A model that was imported with --tokenizer. */
} tp_tokenizer_desc;

/* Loads a tokenizer, which you own. A damaged file gives TP_ERROR_BAD_MODEL, and a part that is not supported gives
 * TP_ERROR_UNSUPPORTED. Blocks. */
TP_API tp_status tp_tokenizer_load(const tp_tokenizer_desc* desc, tp_tokenizer** tokenizer, tp_error* error);

/* Destroys the tokenizer. Generators that use it keep working. NULL is ignored. */
TP_API void tp_tokenizer_destroy(tp_tokenizer* tokenizer);

/* With all three, encoding gives what Hugging Face's `encode` does. */
typedef enum tp_text_flags {
    /* The names of special tokens, such as <|im_end|>, stand for those tokens. Never set it for what a player types.
     * Decoding without it leaves special tokens out. */
    TP_TEXT_SPECIAL = 1,
    /* Add the tokens that the model expects around a whole text, such as <s>, or [CLS] and [SEP]. */
    TP_TEXT_WHOLE = 2,
    /* Truncate and pad, if the file asks for that. */
    TP_TEXT_SIZED = 4
} tp_text_flags;

/* Turns text into tokens. It gives their number in `count`, and writes as many as `capacity` allows. Text that is not
 * UTF-8, or is longer than 64 MiB, is refused. */
TP_API tp_status tp_tokenizer_encode(const tp_tokenizer* tokenizer, const char* text, size_t bytes, uint32_t flags,
                                     int32_t* tokens, size_t capacity, size_t* count, tp_error* error);

/* Turns tokens into text, which is not terminated. It gives the text's size in `bytes`, and writes the text only if
 * `capacity` is at least that. Bytes that make no character become U+FFFD. */
TP_API tp_status tp_tokenizer_decode(const tp_tokenizer* tokenizer, const int32_t* tokens, size_t count, uint32_t flags,
                                     char* text, size_t capacity, size_t* bytes, tp_error* error);

/* ---- Generators ----
 * A generator is one conversation: a list of tokens, and the model's cache for them. Generators of one model share its
 * weights. These functions are for the GL thread. */

typedef struct tp_generator tp_generator;

typedef enum tp_speaker { TP_SPEAKER_USER = 0, TP_SPEAKER_ASSISTANT = 1, TP_SPEAKER_SYSTEM = 2 } tp_speaker;

/* The text around each turn of a chat, in which special tokens may be named. NULL means no text. */
typedef struct tp_chat_format {
    uint32_t size;
    const char* begin;     /* Before the first turn. */
    const char* before[3]; /* By tp_speaker. */
    const char* after[3];
} tp_chat_format;

typedef struct tp_generator_desc {
    uint32_t size;
    uint32_t capacity; /* The most tokens that the conversation can hold; by default 1,024, or 448 with an encoder. */
    tp_model model;    /* Required: a decoder that was imported with --tail generate. */
    tp_model encoder;  /* Required if the decoder attends to one. */
    /* By default, the one that is stored in `model`. With no tokenizer, a generator deals only in tokens. */
    const tp_tokenizer* tokenizer;
    /* By default ChatML, Llama 3's or Gemma's, whichever the tokenizer has the special tokens for. */
    const tp_chat_format* chat_format;
    uint32_t chunk; /* The most tokens of a prompt that one run takes; by default 64. */
    /* Optional: called with each of the generator's instances before it is prepared, to configure it. */
    void (*configure)(void* user, tp_instance instance);
    void* user;
} tp_generator_desc;

/* Creates a generator, which you own and must destroy before its context. It prepares everything that its replies will
 * need. Blocks. */
TP_API tp_status tp_generator_create(const tp_generator_desc* desc, tp_generator** generator, tp_error* error);

/* NULL is ignored. */
TP_API void tp_generator_destroy(tp_generator* generator);

/* Gives the decoder's instance, for the inspector or to read its output "logits". Do not change or run it. */
TP_API tp_instance tp_generator_get_instance(const tp_generator* generator);

/* The next five functions first cancel a reply that is in progress. They issue no run: tp_generator_advance does. */

/* Adds tokens to the conversation. If they do not fit, it gives TP_ERROR_SHAPE and adds none. */
TP_API tp_status tp_generator_append(tp_generator* generator, const int32_t* tokens, size_t count, tp_error* error);

/* Adds a turn of a chat, as above. Nothing in `text` becomes a special token. The next reply is the assistant's turn.
 */
TP_API tp_status tp_generator_say(tp_generator* generator, tp_speaker speaker, const char* text, tp_error* error);

/* Forgets all but the first `length` tokens. In a chat, give 0 or a length that tp_reply had after a turn was added. */
TP_API tp_status tp_generator_truncate(tp_generator* generator, size_t length, tp_error* error);

/* Empties the conversation, and gives the encoder its input: TP_FLOAT32 samples or TP_INT32 tokens. A sound that is
 * shorter than the encoder takes is padded with silence. */
TP_API tp_status tp_generator_set_source(tp_generator* generator, tp_type type, const void* data, size_t count,
                                         tp_error* error);

typedef enum tp_reply_flags {
    TP_REPLY_IGNORE_END = 1 /* Do not stop at the tokenizer's own end tokens, such as </s> and <|im_end|>. */
} tp_reply_flags;

typedef struct tp_reply_desc {
    uint32_t size;
    uint32_t flags;
    uint32_t max_tokens; /* 0 means no limit. */
    /* These four are applied in this order. */
    float repetition_penalty; /* Above 1, it makes tokens that the conversation has less likely. 0 means 1. */
    float temperature;        /* 0 always takes the likeliest token. */
    uint32_t top_k;           /* Draw only from this many of the likeliest tokens; 0 means all. */
    float top_p;              /* Draw only from the likeliest tokens that make up this probability; 0 means 1. */
    uint64_t seed;            /* The same conversation and seed give the same reply, whatever the budget. */
    /* The reply ends before any of these. */
    const int32_t* stop_tokens;
    size_t stop_token_count;
    const char* const* stop_strings;
    size_t stop_string_count;
    /* If there are any, the reply is exactly one of these texts. There may be 256. */
    const char* const* choices;
    size_t choice_count;
} tp_reply_desc;

/* Starts a reply, which continues the conversation and becomes part of it. A NULL desc means the defaults. */
TP_API tp_status tp_generator_start(tp_generator* generator, const tp_reply_desc* desc, tp_error* error);

/* Takes the tokens that have arrived, and issues about `budget_ms` of GPU work. Call it once a frame. With no reply in
 * progress, it computes what has been added to the conversation, so that the next reply starts sooner. */
TP_API tp_status tp_generator_advance(tp_generator* generator, float budget_ms, tp_error* error);

/* Ends a reply that is in progress. The tokens that have arrived stay in the conversation. */
TP_API tp_status tp_generator_cancel(tp_generator* generator, tp_error* error);

typedef enum tp_reply_state {
    TP_REPLY_NONE = 0, /* No reply has been started. */
    TP_REPLY_RUNNING = 1,
    TP_REPLY_STOPPED = 2, /* At a stop token or string, or at the end of a choice. */
    TP_REPLY_MAX_TOKENS = 3,
    TP_REPLY_CONTEXT_FULL = 4, /* Truncate the conversation to go on. */
    TP_REPLY_CANCELLED = 5     /* By you, or by a failure of tp_generator_advance. */
} tp_reply_state;

/* The latest reply, so far. It only ever grows. The pointers last until the next call that changes the generator. */
typedef struct tp_reply {
    uint32_t size;
    tp_reply_state state;
    const char* text; /* Terminated. It has only whole characters, and no part of a stop string. */
    size_t text_bytes;
    const int32_t* tokens;
    size_t token_count;
    size_t length;   /* The tokens in the whole conversation. */
    size_t computed; /* How many of them the cache has. */
    int32_t choice;  /* The index of the choice that was made, or -1. */
} tp_reply;

TP_API tp_status tp_generator_get_reply(const tp_generator* generator, tp_reply* reply, tp_error* error);

#ifdef __cplusplus
}
#endif

#endif
