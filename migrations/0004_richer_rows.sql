-- No table changes. Rules now name a service, and changes hold their key's bounds.
-- An earlier release would ignore both and approve too much, so this makes it refuse the database.
SELECT 1;
