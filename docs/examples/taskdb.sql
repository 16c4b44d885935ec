-- The database of taskdb.yaml. Make it with: sqlite3 tasks.db < taskdb.sql
create table categories (
  id integer primary key,
  name text not null unique collate nocase
);

create table tasks (
  id integer primary key autoincrement,
  title text not null,
  notes text,
  status text not null default 'open' check (status in ('open', 'doing', 'done')),
  priority text not null default 'normal' check (priority in ('low', 'normal', 'high')),
  due text check (due is date(due)),
  category_id integer references categories on delete cascade,
  created_at text not null default current_timestamp
);
create index tasks_by_category on tasks (category_id);

create table task_tags (
  task_id integer not null references tasks on delete cascade,
  tag text not null collate nocase,
  primary key (task_id, tag)
);

-- What the reads show of a task.
create view task_list as
select t.id, t.title, t.status, t.priority, t.due, c.name as category,
  (select group_concat(tag, ', ') from task_tags where task_id = t.id) as tags, t.notes
from tasks t left join categories c on c.id = t.category_id;

insert into categories (name) values ('Work'), ('Home');
insert into tasks (title, priority, due, category_id) values
  ('Send the quarterly report', 'high', '2026-01-15', 1),
  ('Renew the domain', 'normal', '2099-03-01', 1),
  ('Fix the kitchen tap', 'low', null, 2);
insert into task_tags values (1, 'finance'), (1, 'urgent'), (2, 'admin');
