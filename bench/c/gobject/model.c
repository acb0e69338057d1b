/* The GObject classes. They have no properties or signals, which would only slow them. */
#include "model.h"

static GType leaf_type, node_type, child_type, atom_type, binary_type, call_type, entry_type,
    record_type, tree_type, cons_type, boards_type, text_type;
static const GObjectClass *base_class;

static void *make(GType type) {
    return g_object_new(type, NULL);
}

Leaf *leaf_new(uint64_t value) {
    Leaf *self = make(leaf_type);
    self->value = value;
    return self;
}

Node *node_new(Node *left, Node *right) {
    Node *self = make(node_type);
    self->left = left;
    self->right = right;
    return self;
}

static void node_finalize(GObject *object) {
    g_clear_object(&((Node *)object)->left);
    g_clear_object(&((Node *)object)->right);
    base_class->finalize(object);
}

Child *child_new(Child *parent) {
    Child *self = make(child_type);
    g_weak_ref_init(&self->parent, parent);
    return self;
}

static void child_finalize(GObject *object) {
    Child *self = (Child *)object;
    g_clear_object(&self->left);
    g_clear_object(&self->right);
    g_weak_ref_clear(&self->parent);
    base_class->finalize(object);
}

Expr *atom_new(ExprKind kind, uint64_t value) {
    Atom *self = make(atom_type);
    self->expr.kind = kind;
    self->value = value;
    return &self->expr;
}

Expr *binary_new(Expr *left, uint64_t op, Expr *right) {
    Binary *self = make(binary_type);
    self->expr.kind = BINARY;
    self->left = left;
    self->op = op;
    self->right = right;
    return &self->expr;
}

static void binary_finalize(GObject *object) {
    g_object_unref(((Binary *)object)->left);
    g_object_unref(((Binary *)object)->right);
    base_class->finalize(object);
}

Expr *call_new(Expr *const *arguments, uint32_t count) {
    Call *self = make(call_type);
    self->expr.kind = CALL;
    self->count = count;
    self->arguments = g_memdup2(arguments, count * sizeof(Expr *));
    return &self->expr;
}

static void call_finalize(GObject *object) {
    Call *self = (Call *)object;
    for (uint32_t i = 0; i < self->count; i++)
        g_object_unref(self->arguments[i]);
    g_free(self->arguments);
    base_class->finalize(object);
}

Entry *entry_new(uint64_t key, Blob *body) {
    Entry *self = make(entry_type);
    self->key = key;
    self->body = body;
    return self;
}

static void entry_finalize(GObject *object) {
    finalized_keys += ((Entry *)object)->key;
    g_rc_box_release(((Entry *)object)->body);
    base_class->finalize(object);
}

Record *record_new(Blob *own, uint64_t stamp, Blob *borrowed) {
    Record *self = make(record_type);
    self->own = own;
    self->stamp = stamp;
    self->borrowed = borrowed;
    return self;
}

static void record_finalize(GObject *object) {
    g_rc_box_release(((Record *)object)->own);
    g_rc_box_release(((Record *)object)->borrowed);
    base_class->finalize(object);
}

Tree *tree_new(bool red, Tree *left, uint32_t key, uint64_t value, Tree *right) {
    Tree *self = make(tree_type);
    self->red = red;
    self->key = key;
    self->value = value;
    self->left = left;
    self->right = right;
    return self;
}

static void tree_finalize(GObject *object) {
    g_clear_object(&((Tree *)object)->left);
    g_clear_object(&((Tree *)object)->right);
    base_class->finalize(object);
}

Cons *cons_new(int64_t head, Cons *tail) {
    Cons *self = make(cons_type);
    self->head = head;
    self->tail = tail;
    return self;
}

static void cons_finalize(GObject *object) {
    g_clear_object(&((Cons *)object)->tail);
    base_class->finalize(object);
}

Boards *boards_new(Cons *head, Boards *tail) {
    Boards *self = make(boards_type);
    self->head = head;
    self->tail = tail;
    return self;
}

static void boards_finalize(GObject *object) {
    g_clear_object(&((Boards *)object)->head);
    g_clear_object(&((Boards *)object)->tail);
    base_class->finalize(object);
}

Text *text_new(uint32_t capacity) {
    Text *self = make(text_type);
    self->string = g_string_sized_new(capacity);
    return self;
}

Text *text_append(Text *text, const char *bytes, uint32_t count) {
    if (!is_unique(text)) {
        Text *copy = text_new(2 * ((uint32_t)text_length(text) + count));
        g_string_append_len(copy->string, text_bytes(text), (gssize)text_length(text));
        g_object_unref(text);
        text = copy;
    }
    g_string_append_len(text->string, bytes, count);
    return text;
}

static void text_finalize(GObject *object) {
    g_string_free(((Text *)object)->string, TRUE);
    base_class->finalize(object);
}

Leaf *slot_load(Slot *slot) {
    SLOT_BORROW(leaf, slot);
    return g_object_ref(leaf);
}

void slot_store(Slot *slot, Leaf *leaf) {
    g_rw_lock_writer_lock(&slot->lock);
    g_set_object(&slot->leaf, leaf);
    g_rw_lock_writer_unlock(&slot->lock);
}

static GType define(const char *name, guint size, void (*finalize)(GObject *)) {
    GType type = g_type_register_static_simple(G_TYPE_OBJECT, name, sizeof(GObjectClass), NULL,
                                               size, NULL, G_TYPE_FLAG_FINAL);
    GObjectClass *class = g_type_class_ref(type);
    if (finalize)
        class->finalize = finalize;
    return type;
}

void offer_model(void) {
    base_class = g_type_class_ref(G_TYPE_OBJECT);
    leaf_type = define("Leaf", sizeof(Leaf), NULL);
    node_type = define("Node", sizeof(Node), node_finalize);
    child_type = define("Child", sizeof(Child), child_finalize);
    atom_type = define("Atom", sizeof(Atom), NULL);
    binary_type = define("Binary", sizeof(Binary), binary_finalize);
    call_type = define("Call", sizeof(Call), call_finalize);
    entry_type = define("Entry", sizeof(Entry), entry_finalize);
    record_type = define("Record", sizeof(Record), record_finalize);
    tree_type = define("Tree", sizeof(Tree), tree_finalize);
    cons_type = define("Cons", sizeof(Cons), cons_finalize);
    boards_type = define("Boards", sizeof(Boards), boards_finalize);
    text_type = define("Text", sizeof(Text), text_finalize);
    offer_counting();
    offer_readers();
}
