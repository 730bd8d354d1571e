/* Identifiers, as C wants them. */
#include "codegen/rw-c-names.h"

/* Written out, not asked of a compiler, so that every machine generates the same names. */
static const char reserved_members[] =
    /* C up to C23, GNU C, and C++ up to C++20 */
    "alignas|alignof|and|and_eq|asm|auto|bitand|bitor|bool|break|case|catch|char|char(8|16|32)_t"
    "|class|co_await|co_return|co_yield|compl|concept|const|const_cast|consteval|constexpr"
    "|constinit|continue|decltype|default|delete|do|double|dynamic_cast|else|enum|explicit|export"
    "|extern|false|float|for|friend|goto|if|inline|int|long|mutable|namespace|new|noexcept|not"
    "|not_eq|nullptr|operator|or|or_eq|private|protected|public|register|reinterpret_cast|requires"
    "|restrict|return|short|signed|sizeof|static|static_assert|static_cast|struct|switch|template"
    "|this|thread_local|throw|true|try|typedef|typeid|typename|typeof|typeof_unqual|union|unsigned"
    "|using|virtual|void|volatile|wchar_t|while|xor|xor_eq|_[A-Z_].*"
    /* The C library's macros */
    "|complex|errno|i386|linux|unix|noreturn|stdin|stdout|stderr|st_[acm]time|d_fileno"
    "|sa_(handler|sigaction)|sched_priority|sigev_notify_(function|attributes)|sigcontext_struct"
    "|si_(addr|addr_lsb|arch|band|call_addr|fd|int|lower|overrun|pid|pkey|ptr|status|stime|syscall"
    "|timerid|uid|upper|utime|value)|NULL|EOF|BUFSIZ|FILE|DIR|NAN|INFINITY|DOMAIN|SEEK_(SET|CUR|END"
    "|DATA|HOLE)|EXIT_(SUCCESS|FAILURE)|(BIG|LITTLE|PDP)_ENDIAN|BYTE_ORDER|NSIG|NGREG|NZERO|NFDBITS"
    "|([SU]?CHAR|U?SHRT|U?INT(8|16|32|64|MAX|PTR)?|U?INT_(LEAST|FAST)\\d+|U?L?LONG|U?LONG_LONG|S?"
    "SIZE"
    "|BOOL|PTRDIFF|WCHAR|WINT|SIG_ATOMIC)_(MIN|MAX|WIDTH)|(CHAR|LONG|WORD)_BIT|(L?DBL|FLT)_\\w+"
    "|DECIMAL_DIG|(PATH|NAME|LINE|RAND|IOV|TMP|FILENAME|FOPEN|NGROUPS|RTSIG|MB_LEN|MB_CUR|RE_DUP"
    "|(HOST|LOGIN|TTY|CHARCLASS|XATTR)_NAME|XATTR_(LIST|SIZE)|DELAYTIMER|MQ_PRIO|SEM_VALUE|EXPR_"
    "NEST"
    "|COLL_WEIGHTS|AIO_PRIO_DELTA|BC_[A-Z]+)_MAX|MAX_(CANON|INPUT)|MAXNAMLEN|PIPE_BUF|[FRWX]_OK"
    "|E(2BIG|ACCES|ADDR[A-Z]+|ADV|AFNOSUPPORT|AGAIN|ALREADY|BAD[A-Z]+|BFONT|BUSY|CANCELED|CHILD|"
    "CHRNG"
    "|COMM|CONN[A-Z]+|DEADL[A-Z]+|DESTADDRREQ|DOM|DOTDOT|DQUOT|EXIST|FAULT|FBIG|HOST[A-Z]+|HWPOISON"
    "|IDRM|ILSEQ|INPROGRESS|INTR|INVAL|IO|IS[A-Z]+|KEY[A-Z]+|L[23][A-Z]+|LIB[A-Z]+|LNRNG|LOOP"
    "|MEDIUMTYPE|MFILE|MLINK|MSGSIZE|MULTIHOP|NAMETOOLONG|NAVAIL|NET[A-Z]+|NFILE|NO(?!UGH)[A-Z]+|"
    "NXIO"
    "|OPNOTSUPP|OVERFLOW|OWNERDEAD|PERM|PFNOSUPPORT|PIPE|PROTO[A-Z]*|RANGE|REMCHG|REMOTE(IO)?|"
    "RESTART"
    "|RFKILL|ROFS|SHUTDOWN|SOCKTNOSUPPORT|SPIPE|SRCH|SRMNT|STALE|STRPIPE|TIME|TIMEDOUT|TOOMANYREFS"
    "|TXTBSY|UCLEAN|UNATCH|USERS|WOULDBLOCK|XDEV|XFULL)|(MIN)?SIG(?!N|MA|MOID)[A-Z0-9]+"
    "|SIG_(BLOCK|DFL|ERR|HOLD|IGN|SETMASK|UNBLOCK)|W(CONTINUED|EXITED|NOHANG|NOWAIT|STOPPED|"
    "UNTRACED)"
    "|CLOCK_(BOOTTIME|MONOTONIC|PROCESS|REALTIME|TAI|THREAD)\\w*|CLOCKS_PER_SEC|TIME_UTC|TIMER_"
    "ABSTIME"
    "|(ADJ|BUS|CLD|CLONE|CLOSE_RANGE|DT|FD|FPE|FP_XSTATE|ILL|MOD|NL|POLL|PTHREAD|REG|SA|SCHED|SEGV|"
    "SI"
    "|SIGEV|SS|STA|SV|TRAP)_[A-Z0-9_]+|CPU_SETSIZE|CSIGNAL|F_(LOCK|TEST|TLOCK|ULOCK)|L_(INCR|SET|"
    "XTND)"
    "|STD(IN|OUT|ERR)_FILENO"
    /* GLib's macros, and its types that generated structs use */
    "|TRUE|FALSE|MIN|MAX|ABS|CLAMP|G_[A-Z]\\w*|GLIB_\\w+|G(U?INT|U?LONG|S?SIZE|POINTER)\\w+"
    "|g_(autofree|dirname|s?list_free1|(date|macro|static|string)_\\w+)|gint(8|16|32|64)|gsize|"
    "gboolean|gpointer"
    "|G(S|IO?|HR?|RW)?[A-Z][a-z][A-Za-z0-9]*"
    /* librecwire-wire */
    "|RW_(AVAILABLE_IN|DEFINED|DESCRIPTOR_JSON|GENERATED_CODE|KIND|MESSAGE|PROTOCOL|VERSION)_\\w+"
    "|RW_ERROR(_\\w+)?|RW_FIELD_(REQUIRED|OPTIONAL|SET_IF_TRUE|JSON_\\w+)|RW_ENUM_I32"
    "|RW_(DEFAULT_MAX_BYTES|DESCRIPTOR_LOSSLESS|WITHOUT_SETTERS)|Rw(Kept|UnknownField)"
    "|RW_(COMPACT_\\w+|DEFINE_WRITERS?|HEADROOM|INLINE|WRITE)|Rw(ValueWriter|WireType|Writer)"
    "|Rw(Arena|Binary|Descriptor|DescriptorFlags|EnumValue|Error|ExchangeFunc|Field|FieldFlags|Kind"
    "|Limits|MessageHeader|MessageType|Protocol|Scanner|String|Uuid|Service(Client|Descriptor|"
    "Method))";

static const char reserved_symbols[]
    = "(g|glib|pthread)_\\w+|(sem|mtx|cnd|res)_init|rw_service_dispatch"
      "|rw_(bool|i8|i16|i32|i64|double|string|binary|embedded|uuid)_descriptor"
      "|rw_(encoded?|decode|copy)(_\\w+)?";

/* These take arguments, so they get in the way only of another macro. */
static const char function_macros[]
    = "ATEXIT|CPU_(ALLOC|ALLOC_SIZE|FREE|(AND|CLR|COUNT|EQUAL|ISSET|OR|SET|XOR|ZERO)(_S)?)|DTTOIF"
      "|IFTODT|TEMP_FAILURE_RETRY|W(EXITSTATUS|IF(CONTINUED|EXITED|SIGNALED|STOPPED)|(STOP|TERM)"
      "SIG)";

static gboolean
matches (GRegex **regex, const char *alternatives, const char *name)
{
  if (*regex == NULL)
    {
      g_autofree char *pattern = g_strdup_printf ("^(?:%s)$", alternatives);
      *regex = g_regex_new (pattern, G_REGEX_RAW, 0, NULL);
    }
  return g_regex_match (*regex, name, 0, NULL);
}

gboolean
rw_c_is_reserved_member (const char *name)
{
  static GRegex *regex;
  return matches (&regex, reserved_members, name);
}

gboolean
rw_c_is_reserved_global (const char *name)
{
  static GRegex *regex;
  return rw_c_is_reserved_member (name) || matches (&regex, reserved_symbols, name);
}

gboolean
rw_c_is_function_macro (const char *name)
{
  static GRegex *regex;
  return matches (&regex, function_macros, name);
}

char *
rw_c_camel_case (const char *name)
{
  GString *out = g_string_new (NULL);
  for (const char *p = name; *p != '\0'; p++)
    if (g_ascii_isalnum (*p))
      g_string_append_c (out, p == name || !g_ascii_isalnum (p[-1]) ? g_ascii_toupper (*p) : *p);
  return g_string_free (out, FALSE);
}

/* In "parseHTTPReply", words start at the H and the R. */
static gboolean
starts_word (const char *p)
{
  return g_ascii_isupper (*p)
         && (g_ascii_islower (p[-1]) || (g_ascii_isalnum (p[-1]) && g_ascii_islower (p[1])));
}

char *
rw_c_snake_case (const char *name)
{
  GString *out = g_string_new (NULL);
  for (const char *p = name; *p != '\0'; p++)
    {
      if (p > name && starts_word (p))
        g_string_append_c (out, '_');
      g_string_append_c (out, g_ascii_isalnum (*p) ? g_ascii_tolower (*p) : '_');
    }
  return g_string_free (out, FALSE);
}
